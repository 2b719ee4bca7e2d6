//! A case's inputs, as wgpu's resources.

use bytecode::spirv_module::bytes;
use model::{Address, Comparison, Content, Filter, Shape, TexelFormat, Triangle};
use wgpu::util::DeviceExt;

use super::device::Gpu;

pub(super) enum GpuResource {
    Buffer(wgpu::Buffer),
    Texture(wgpu::TextureView),
    Sampler(wgpu::Sampler),
    Scene(wgpu::Tlas),
}

/// The resources of one binding, which are all of one kind.
#[derive(Default)]
pub(super) struct BindingResources<'a> {
    buffers: Vec<wgpu::BufferBinding<'a>>,
    views: Vec<&'a wgpu::TextureView>,
    samplers: Vec<&'a wgpu::Sampler>,
    scene: Option<&'a wgpu::Tlas>,
}

impl<'a> BindingResources<'a> {
    pub fn of(all: &'a [GpuResource]) -> Self {
        let mut group = Self::default();
        for bound in all {
            match bound {
                GpuResource::Buffer(buffer) => group.buffers.push(buffer.as_entire_buffer_binding()),
                GpuResource::Texture(view) => group.views.push(view),
                GpuResource::Sampler(sampler) => group.samplers.push(sampler),
                GpuResource::Scene(tlas) => group.scene = Some(tlas),
            }
        }
        group
    }

    pub fn resource(&self, is_array: bool) -> Option<wgpu::BindingResource<'_>> {
        use wgpu::BindingResource::*;
        Some(match (&self.buffers[..], &self.views[..], &self.samplers[..], is_array) {
            ([only], .., false) => Buffer(only.clone()),
            (_, [only], _, false) => TextureView(only),
            (_, _, [only], false) => Sampler(only),
            (all @ [_, ..], ..) => BufferArray(all),
            (_, all @ [_, ..], ..) => TextureViewArray(all),
            (_, _, all @ [_, ..], _) => SamplerArray(all),
            (.., false) => self.scene?.as_binding(),
            (.., true) => return None,
        })
    }
}

/// `filters` says whether the dispatch has a sampler that does.
pub(super) fn create(gpu: &Gpu, content: &Content, filters: bool) -> (wgpu::BindingType, GpuResource) {
    let (buffer, ty, usage) = match content {
        Content::Texture(texture) => return create_texture(gpu, texture, false, filters),
        Content::RwTexture(texture) => return create_texture(gpu, texture, true, false),
        Content::Sampler(sampler) => return create_sampler(gpu, sampler),
        Content::Scene(triangles) => return create_scene(gpu, triangles),
        Content::Constants(buffer) => (buffer, wgpu::BufferBindingType::Uniform, wgpu::BufferUsages::UNIFORM),
        Content::Buffer(buffer) => {
            (buffer, wgpu::BufferBindingType::Storage { read_only: true }, wgpu::BufferUsages::STORAGE)
        }
        Content::RwBuffer(buffer) => (
            buffer,
            wgpu::BufferBindingType::Storage { read_only: false },
            wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC,
        ),
    };
    let buffer = filled_buffer(gpu, &buffer.words, usage);
    (
        wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None },
        GpuResource::Buffer(buffer),
    )
}

/// wgpu's `create_buffer_init` would panic on a lost device.
pub(super) fn filled_buffer(gpu: &Gpu, words: &[u32], usage: wgpu::BufferUsages) -> wgpu::Buffer {
    let contents = bytes(words);
    let buffer = gpu.device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: contents.len() as u64,
        usage: usage | wgpu::BufferUsages::COPY_DST,
        mapped_at_creation: false,
    });
    gpu.queue.write_buffer(&buffer, 0, &contents);
    buffer
}

fn create_texture(
    gpu: &Gpu,
    texture: &model::Texture,
    writable: bool,
    filterable: bool,
) -> (wgpu::BindingType, GpuResource) {
    use wgpu::TextureFormat::*;
    use wgpu::TextureSampleType as Sample;
    let (formats, sample_type) = match texture.format {
        TexelFormat::Float => ([R32Float, Rg32Float, Rgba32Float], Sample::Float { filterable }),
        TexelFormat::Int => ([R32Sint, Rg32Sint, Rgba32Sint], Sample::Sint),
        TexelFormat::Uint => ([R32Uint, Rg32Uint, Rgba32Uint], Sample::Uint),
        // wgpu refuses uploads to `Depth32Float`.
        TexelFormat::Depth => ([Depth16Unorm; 3], Sample::Depth),
    };
    let data = match texture.format {
        TexelFormat::Depth => texture
            .words
            .iter()
            .flat_map(|&word| ((f32::from_bits(word) * 65535.0).round() as u16).to_le_bytes())
            .collect(),
        _ => bytes(&texture.words),
    };
    let descriptor = wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d {
            width: texture.width,
            height: texture.height,
            depth_or_array_layers: texture.layers(),
        },
        mip_level_count: texture.levels,
        sample_count: 1,
        dimension: if texture.shape == Shape::Row {
            wgpu::TextureDimension::D1
        } else {
            wgpu::TextureDimension::D2
        },
        format: formats[(texture.channels as usize / 2).min(2)],
        usage: if writable {
            wgpu::TextureUsages::STORAGE_BINDING | wgpu::TextureUsages::COPY_SRC
        } else {
            wgpu::TextureUsages::TEXTURE_BINDING
        },
        view_formats: &[],
        texture_binding_view_dimension: None,
    };
    let view_dimension = match texture.shape {
        Shape::Row => wgpu::TextureViewDimension::D1,
        Shape::Array => wgpu::TextureViewDimension::D2Array,
        Shape::Cube => wgpu::TextureViewDimension::Cube,
        // No module that has a texture of another shape gets this far.
        _ => wgpu::TextureViewDimension::D2,
    };
    let view = gpu
        .device
        .create_texture_with_data(&gpu.queue, &descriptor, Default::default(), &data)
        .create_view(&wgpu::TextureViewDescriptor { dimension: Some(view_dimension), ..Default::default() });
    let ty = if writable {
        let access = wgpu::StorageTextureAccess::ReadWrite;
        wgpu::BindingType::StorageTexture { access, format: descriptor.format, view_dimension }
    } else {
        wgpu::BindingType::Texture { sample_type, view_dimension, multisampled: false }
    };
    (ty, GpuResource::Texture(view))
}

fn create_sampler(gpu: &Gpu, sampler: &model::Sampler) -> (wgpu::BindingType, GpuResource) {
    let address = match sampler.address {
        Address::Clamp => wgpu::AddressMode::ClampToEdge,
        Address::Repeat => wgpu::AddressMode::Repeat,
        Address::Mirror => wgpu::AddressMode::MirrorRepeat,
    };
    let (filter, ty) = match sampler.filter {
        Filter::Nearest => (wgpu::FilterMode::Nearest, wgpu::SamplerBindingType::NonFiltering),
        Filter::Linear => (wgpu::FilterMode::Linear, wgpu::SamplerBindingType::Filtering),
    };
    let compare = sampler.comparison.map(|comparison| match comparison {
        Comparison::Never => wgpu::CompareFunction::Never,
        Comparison::Less => wgpu::CompareFunction::Less,
        Comparison::Equal => wgpu::CompareFunction::Equal,
        Comparison::LessEqual => wgpu::CompareFunction::LessEqual,
        Comparison::Greater => wgpu::CompareFunction::Greater,
        Comparison::NotEqual => wgpu::CompareFunction::NotEqual,
        Comparison::GreaterEqual => wgpu::CompareFunction::GreaterEqual,
        Comparison::Always => wgpu::CompareFunction::Always,
    });
    let descriptor = wgpu::SamplerDescriptor {
        address_mode_u: address,
        address_mode_v: address,
        mag_filter: filter,
        min_filter: filter,
        compare,
        ..Default::default()
    };
    let ty = if compare.is_some() { wgpu::SamplerBindingType::Comparison } else { ty };
    (wgpu::BindingType::Sampler(ty), GpuResource::Sampler(gpu.device.create_sampler(&descriptor)))
}

fn create_scene(gpu: &Gpu, triangles: &[Triangle]) -> (wgpu::BindingType, GpuResource) {
    let device = &gpu.device;
    let flags = wgpu::AccelerationStructureFlags::empty();
    let update_mode = wgpu::AccelerationStructureUpdateMode::Build;
    let corners = filled_buffer(gpu, triangles.as_flattened().as_flattened(), wgpu::BufferUsages::BLAS_INPUT);
    let size = wgpu::BlasTriangleGeometrySizeDescriptor {
        vertex_format: wgpu::VertexFormat::Float32x3,
        vertex_count: 3 * triangles.len() as u32,
        index_format: None,
        index_count: None,
        flags: wgpu::AccelerationStructureGeometryFlags::OPAQUE,
    };
    let sizes = wgpu::BlasGeometrySizeDescriptors::Triangles { descriptors: vec![size.clone()] };
    let blas = device.create_blas(&wgpu::CreateBlasDescriptor { label: None, flags, update_mode }, sizes);
    let mut tlas =
        device.create_tlas(&wgpu::CreateTlasDescriptor { label: None, max_instances: 1, flags, update_mode });
    tlas[0] = Some(wgpu::TlasInstance::from_blas_untransformed(&blas));
    let geometry = wgpu::BlasTriangleGeometry {
        size: &size,
        vertex_buffer: &corners,
        first_vertex: 0,
        vertex_stride: 12,
        index_buffer: None,
        first_index: None,
        transform_buffer: None,
        transform_buffer_offset: None,
    };
    let entry = wgpu::BlasBuildEntry {
        blas: &blas,
        geometry: wgpu::BlasGeometries::TriangleGeometries(vec![geometry]),
    };
    let mut encoder = device.create_command_encoder(&Default::default());
    encoder.build_acceleration_structures([&entry], [&tlas]);
    gpu.queue.submit([encoder.finish()]);
    (wgpu::BindingType::AccelerationStructure { vertex_return: false }, GpuResource::Scene(tlas))
}
