//! Runs one compute shader through wgpu.

use model::{Address, Comparison, Content, Filter, Inputs, Outputs, TexelFormat};
use wgpu::util::DeviceExt;

use super::device::Gpu;
use super::protocol::Reply;
use super::spirv::{self, Rebound};

enum Bound {
    Buffer(wgpu::Buffer),
    Texture(wgpu::TextureView),
    Sampler(wgpu::Sampler),
}

pub(super) async fn execute(gpu: &Gpu, words: &[u32], inputs: &Inputs) -> Reply {
    let shader = match spirv::rebind(words, inputs)
        .and_then(|shader| check_support(gpu, &shader, inputs).map(|()| shader))
    {
        Ok(shader) => shader,
        Err(why) => return Reply::Cannot(why),
    };
    let [internal, memory, validation] =
        [wgpu::ErrorFilter::Internal, wgpu::ErrorFilter::OutOfMemory, wgpu::ErrorFilter::Validation]
            .map(|filter| gpu.device.push_error_scope(filter));
    let outputs = dispatch(gpu, &shader, inputs);
    match (validation.pop().await, memory.pop().await, internal.pop().await) {
        (_, _, Some(error)) => Reply::Failed(error.to_string()),
        // wgpu refuses the inputs, before any driver is involved.
        (Some(error), _, _) | (_, Some(error), _) => Reply::Cannot(error.to_string()),
        _ => outputs.map_or_else(Reply::Failed, Reply::Outputs),
    }
}

fn check_support(gpu: &Gpu, shader: &Rebound, inputs: &Inputs) -> Result<(), String> {
    let contents = || shader.bindings.iter().map(|&resource| &inputs.resources[resource].content);
    let has_depth = contents()
        .any(|content| matches!(content, Content::Texture(texture) if texture.format == TexelFormat::Depth));
    let compares = contents()
        .any(|content| matches!(content, Content::Sampler(sampler) if sampler.comparison.is_some()));
    let limits = gpu.device.limits();
    if let Some(missing) =
        shader.capabilities.iter().find(|capability| !gpu.capabilities.contains(capability))
    {
        Err(format!("the executor lacks the SPIR-V capability {missing:?}"))
    } else if shader.needs_maximal_reconvergence && !gpu.facts.maximal_reconvergence {
        Err("the adapter lacks maximal reconvergence".into())
    } else if shader.threads.iter().product::<u32>() > limits.max_compute_invocations_per_workgroup {
        Err("the adapter cannot run a group this large".into())
    } else if has_depth != compares {
        Err("only depth textures can be compared, and they are too coarse to be read".into())
    } else {
        Ok(())
    }
}

fn dispatch(gpu: &Gpu, shader: &Rebound, inputs: &Inputs) -> Result<Outputs, String> {
    let device = &gpu.device;
    let (types, bound): (Vec<_>, Vec<_>) =
        shader.bindings.iter().map(|&resource| create(gpu, &inputs.resources[resource].content)).unzip();
    let entries: Vec<_> = (0..)
        .zip(types)
        .map(|(binding, ty)| wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty,
            count: None,
        })
        .collect();
    let layout =
        device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries });
    let entries: Vec<_> = (0..)
        .zip(&bound)
        .map(|(binding, bound)| wgpu::BindGroupEntry { binding, resource: bound.resource() })
        .collect();
    let group = device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout: &layout,
        entries: &entries,
    });
    let pipeline = pipeline(device, shader, &layout);

    let mut encoder = device.create_command_encoder(&Default::default());
    let mut pass = encoder.begin_compute_pass(&Default::default());
    pass.set_pipeline(&pipeline);
    pass.set_bind_group(0, &group, &[]);
    pass.dispatch_workgroups(inputs.groups[0], inputs.groups[1], inputs.groups[2]);
    drop(pass);
    let mut readbacks = Vec::new();
    for (&resource, bound) in shader.bindings.iter().zip(&bound) {
        if let (Content::RwBuffer(_), Bound::Buffer(buffer)) = (&inputs.resources[resource].content, bound) {
            let usage = wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST;
            let readback = device.create_buffer(&wgpu::BufferDescriptor {
                label: None,
                size: buffer.size(),
                usage,
                mapped_at_creation: false,
            });
            encoder.copy_buffer_to_buffer(buffer, 0, &readback, 0, None);
            encoder.map_buffer_on_submit(&readback, wgpu::MapMode::Read, .., |_| ());
            readbacks.push((&inputs.resources[resource].name, readback));
        }
    }
    gpu.queue.submit([encoder.finish()]);
    device.poll(wgpu::PollType::wait_indefinitely()).map_err(|error| error.to_string())?;
    let mut outputs = inputs.untouched_outputs();
    for (name, readback) in readbacks {
        let bytes = readback.get_mapped_range(..).map_err(|error| error.to_string())?;
        outputs
            .insert(name.clone(), bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect());
    }
    Ok(outputs)
}

fn pipeline(device: &wgpu::Device, shader: &Rebound, group: &wgpu::BindGroupLayout) -> wgpu::ComputePipeline {
    let entry = wgpu::PassthroughShaderEntryPoint {
        name: shader.entry.as_str().into(),
        workgroup_size: shader.threads.into(),
    };
    let descriptor = wgpu::ShaderModuleDescriptorPassthrough {
        entry_points: vec![entry].into(),
        spirv: Some(shader.words.as_slice().into()),
        ..Default::default()
    };
    // SAFETY: the module has passed spirv-val, and `rebind` matched each binding to its resource.
    // Whatever else goes wrong ends only this worker.
    #[expect(unsafe_code)]
    let module = unsafe { device.create_shader_module_passthrough(descriptor) };
    let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
        label: None,
        bind_group_layouts: &[Some(group)],
        immediate_size: 0,
    });
    device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: Some(&layout),
        module: &module,
        entry_point: Some(&shader.entry),
        compilation_options: Default::default(),
        cache: None,
    })
}

impl Bound {
    fn resource(&self) -> wgpu::BindingResource<'_> {
        match self {
            Self::Buffer(buffer) => buffer.as_entire_binding(),
            Self::Texture(view) => wgpu::BindingResource::TextureView(view),
            Self::Sampler(sampler) => wgpu::BindingResource::Sampler(sampler),
        }
    }
}

fn bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn create(gpu: &Gpu, content: &Content) -> (wgpu::BindingType, Bound) {
    let (buffer, ty, usage) = match content {
        Content::Texture(texture) => return create_texture(gpu, texture),
        Content::Sampler(sampler) => return create_sampler(gpu, sampler),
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
    let buffer = gpu.device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
        label: None,
        contents: &bytes(&buffer.words),
        usage,
    });
    (
        wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None },
        Bound::Buffer(buffer),
    )
}

fn create_texture(gpu: &Gpu, texture: &model::Texture) -> (wgpu::BindingType, Bound) {
    use wgpu::TextureFormat::*;
    use wgpu::TextureSampleType as Sample;
    let (formats, sample_type) = match texture.format {
        TexelFormat::Float => ([R32Float, Rg32Float, Rgba32Float], Sample::Float { filterable: false }),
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
        size: wgpu::Extent3d { width: texture.width, height: texture.height, depth_or_array_layers: 1 },
        mip_level_count: texture.levels,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: formats[(texture.channels as usize / 2).min(2)],
        usage: wgpu::TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
        texture_binding_view_dimension: None,
    };
    let view = gpu
        .device
        .create_texture_with_data(&gpu.queue, &descriptor, Default::default(), &data)
        .create_view(&Default::default());
    (
        wgpu::BindingType::Texture {
            sample_type,
            view_dimension: wgpu::TextureViewDimension::D2,
            multisampled: false,
        },
        Bound::Texture(view),
    )
}

fn create_sampler(gpu: &Gpu, sampler: &model::Sampler) -> (wgpu::BindingType, Bound) {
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
    (wgpu::BindingType::Sampler(ty), Bound::Sampler(gpu.device.create_sampler(&descriptor)))
}
