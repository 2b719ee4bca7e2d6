//! Opens a device through ash and hands it to wgpu, which alone would leave off features that
//! compiled HLSL needs. Lavapipe forgives that. A GPU may not.
#![expect(unsafe_code)]

use std::ffi::CStr;

use ash::vk;
use rspirv::spirv::Capability;
use wgpu::hal::api::Vulkan;

use super::protocol::AdapterList;
use super::{lavapipe, pipeline_hooks};
use crate::error::Error;
use crate::facts::{AdapterFacts, AdapterKind, WAVE_SIZES};

const MAXIMAL_RECONVERGENCE: &CStr = ash::khr::shader_maximal_reconvergence::NAME;

const DEMOTION: &CStr = ash::ext::shader_demote_to_helper_invocation::NAME;
const QUAD_CONTROL: &CStr = ash::khr::shader_quad_control::NAME;
/// Orders a compute shader's threads in quads. It shares its feature structure with NVIDIA's extension.
const COMPUTE_DERIVATIVES: &CStr = c"VK_KHR_compute_shader_derivatives";

const ARRAYS: wgpu::Features = wgpu::Features::TEXTURE_BINDING_ARRAY
    .union(wgpu::Features::BUFFER_BINDING_ARRAY)
    .union(wgpu::Features::STORAGE_RESOURCE_BINDING_ARRAY)
    .union(wgpu::Features::SAMPLED_TEXTURE_AND_STORAGE_BUFFER_ARRAY_NON_UNIFORM_INDEXING)
    .union(wgpu::Features::STORAGE_TEXTURE_ARRAY_NON_UNIFORM_INDEXING);

pub(super) struct Gpu {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub facts: AdapterFacts,
    /// The SPIR-V capabilities that the enabled features allow.
    pub capabilities: Vec<Capability>,
    /// As a module's header has its version.
    pub newest_spirv: u32,
    /// This limit holds where a wave size is required.
    pub max_waves_in_group: u32,
}

/// What an adapter offers of the features that we turn on ourselves.
struct Offered {
    has_vulkan_1_3: bool,
    core: vk::PhysicalDeviceFeatures,
    usual_wave_size: u32,
    wave_size_control: vk::PhysicalDeviceSubgroupSizeControlProperties<'static>,
    limits: vk::PhysicalDeviceLimits,
    wave_operations: vk::SubgroupFeatureFlags,
    floats: vk::PhysicalDeviceFloatControlsProperties<'static>,
    maximal_reconvergence: bool,
    scalar_layout: bool,
    memory_model: bool,
    memory_model_device_scope: bool,
    wave_extended_types: bool,
    linear_quads: bool,
    quad_control: bool,
    demotion: bool,
    /// wgpu turns these two on by itself.
    int8: bool,
    dot_products: bool,
}

async fn adapters() -> Vec<wgpu::Adapter> {
    let descriptor = wgpu::InstanceDescriptor {
        backends: wgpu::Backends::VULKAN,
        flags: wgpu::InstanceFlags::empty(),
        ..wgpu::InstanceDescriptor::new_without_display_handle()
    };
    wgpu::Instance::new(descriptor).enumerate_adapters(wgpu::Backends::VULKAN).await
}

/// Describes the adapters in the order of their indices.
pub(super) async fn describe_all() -> AdapterList {
    let describe = |adapter: &wgpu::Adapter| match offered(adapter) {
        Some(offered) => Ok(facts(adapter, &offered)),
        None => Err(adapter.get_info().name),
    };
    adapters().await.iter().map(describe).collect()
}

fn offered(adapter: &wgpu::Adapter) -> Option<Offered> {
    // SAFETY: the handles are only queried, while `adapter` keeps them alive.
    let hal = unsafe { adapter.as_hal::<Vulkan>() }?;
    let instance = hal.shared_instance().raw_instance();
    let physical = hal.raw_physical_device();
    let known = hal.physical_device_capabilities();
    if known.properties().api_version < vk::API_VERSION_1_2 {
        return None;
    }
    let mut version_1_2 = vk::PhysicalDeviceVulkan12Features::default();
    let mut reconvergence = vk::PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR::default();
    let mut derivatives = vk::PhysicalDeviceComputeShaderDerivativesFeaturesNV::default();
    let mut quads = vk::PhysicalDeviceShaderQuadControlFeaturesKHR::default();
    let mut dot_products = vk::PhysicalDeviceShaderIntegerDotProductFeatures::default();
    let mut features = vk::PhysicalDeviceFeatures2::default().push_next(&mut version_1_2);
    if known.supports_extension(COMPUTE_DERIVATIVES) {
        features = features.push_next(&mut derivatives);
    }
    if known.supports_extension(ash::khr::shader_integer_dot_product::NAME) {
        features = features.push_next(&mut dot_products);
    }
    if known.supports_extension(QUAD_CONTROL) {
        features = features.push_next(&mut quads);
    }
    if known.supports_extension(MAXIMAL_RECONVERGENCE) {
        features = features.push_next(&mut reconvergence);
    }
    let mut waves = vk::PhysicalDeviceSubgroupProperties::default();
    let mut floats = vk::PhysicalDeviceFloatControlsProperties::default();
    let mut wave_size_control = vk::PhysicalDeviceSubgroupSizeControlProperties::default();
    let mut properties =
        vk::PhysicalDeviceProperties2::default().push_next(&mut waves).push_next(&mut floats);
    // wgpu turns on the control of wave sizes with this feature.
    if adapter.features().contains(wgpu::Features::SUBGROUP) {
        properties = properties.push_next(&mut wave_size_control);
    }
    // SAFETY: the device has Vulkan 1.2, and every structure in the chains belongs to that or to an extension that it has.
    unsafe {
        instance.get_physical_device_features2(physical, &mut features);
        instance.get_physical_device_properties2(physical, &mut properties);
    }
    Some(Offered {
        has_vulkan_1_3: known.properties().api_version >= vk::API_VERSION_1_3,
        core: features.features,
        usual_wave_size: waves.subgroup_size,
        wave_size_control,
        limits: known.properties().limits,
        wave_operations: waves.supported_operations,
        floats,
        maximal_reconvergence: reconvergence.shader_maximal_reconvergence == vk::TRUE,
        scalar_layout: version_1_2.scalar_block_layout == vk::TRUE,
        memory_model: version_1_2.vulkan_memory_model == vk::TRUE,
        memory_model_device_scope: version_1_2.vulkan_memory_model_device_scope == vk::TRUE,
        wave_extended_types: version_1_2.shader_subgroup_extended_types == vk::TRUE,
        linear_quads: derivatives.compute_derivative_group_linear == vk::TRUE,
        demotion: known.supports_extension(DEMOTION),
        quad_control: quads.shader_quad_control == vk::TRUE,
        int8: version_1_2.shader_int8 == vk::TRUE,
        dot_products: dot_products.shader_integer_dot_product == vk::TRUE,
    })
}

/// The same name for all versions of one driver.
fn driver_name(reported: &str) -> String {
    let name = reported.to_lowercase();
    if name.contains(lavapipe::VULKAN_NAME) {
        lavapipe::NAME.into()
    } else if name.contains("swiftshader") {
        "swiftshader".into()
    } else {
        name
    }
}

/// There are none unless the adapter has several, and lets a compute shader require one.
fn settable_wave_sizes(control: &vk::PhysicalDeviceSubgroupSizeControlProperties<'_>) -> Vec<u32> {
    let range = control.min_subgroup_size..=control.max_subgroup_size;
    let can_require = control.required_subgroup_size_stages.contains(vk::ShaderStageFlags::COMPUTE);
    let sizes: Vec<u32> = WAVE_SIZES.into_iter().filter(|size| range.contains(size)).collect();
    if can_require && sizes.len() > 1 { sizes } else { Vec::new() }
}

fn facts(adapter: &wgpu::Adapter, offered: &Offered) -> AdapterFacts {
    let info = adapter.get_info();
    let has_waves = offered
        .wave_operations
        .contains(vk::SubgroupFeatureFlags::ARITHMETIC | vk::SubgroupFeatureFlags::BALLOT);
    let gather_range =
        offered.limits.min_texel_gather_offset <= -32 && offered.limits.max_texel_gather_offset >= 31;
    let has = |feature| adapter.features().contains(feature);
    let atomics = has(wgpu::Features::SHADER_INT64_ATOMIC_ALL_OPS);
    let driver = driver_name(&info.driver);
    let version = info.driver_info.split(' ').find(|word| word.starts_with(|c: char| c.is_ascii_digit()));
    let features = [
        ("Lavapipe", driver == lavapipe::NAME),
        ("NV", info.name.starts_with("NV")),
        ("AMD", info.name.starts_with("AMD")),
        ("Intel", info.name.starts_with("Intel")),
        ("VK_KHR_shader_maximal_reconvergence", offered.maximal_reconvergence),
        ("Half", has(wgpu::Features::SHADER_F16)),
        ("Int16", offered.core.shader_int16 == vk::TRUE),
        ("Int64", offered.core.shader_int64 == vk::TRUE),
        ("Double", offered.core.shader_float64 == vk::TRUE),
        ("acceleration-structure", has(wgpu::Features::EXPERIMENTAL_RAY_QUERY)),
        ("DerivativesInCompute", offered.linear_quads),
        ("Int64GroupSharedAtomics", atomics),
        ("VulkanInt64BufferAtomics", atomics),
    ];
    // Where a size can be required, one always is. The driver would otherwise pick one for each shader.
    let settable_wave_sizes = settable_wave_sizes(&offered.wave_size_control);
    let mut wave_sizes = (info.subgroup_min_size, info.subgroup_max_size);
    if settable_wave_sizes.contains(&offered.usual_wave_size) {
        wave_sizes = (offered.usual_wave_size, offered.usual_wave_size);
    }
    AdapterFacts {
        test_features: features.into_iter().filter(|&(_, has)| has).map(|(name, _)| name.into()).collect(),
        limits: vec![
            ("threads in a group".into(), offered.limits.max_compute_work_group_invocations),
            ("KiB of group memory".into(), offered.limits.max_compute_shared_memory_size >> 10),
            ("MiB in a buffer".into(), offered.limits.max_storage_buffer_range >> 20),
        ],
        device: info.name,
        driver,
        driver_version: version.map(String::from),
        kind: if info.device_type == wgpu::DeviceType::Cpu {
            AdapterKind::Software
        } else {
            AdapterKind::Hardware
        },
        bus: Some(info.device_pci_bus_id).filter(|bus| !bus.is_empty()),
        wave_sizes: has_waves.then_some(wave_sizes),
        settable_wave_sizes,
        maximal_reconvergence: offered.maximal_reconvergence,
        extended_gathers: offered.core.shader_image_gather_extended == vk::TRUE && gather_range,
    }
}

impl Gpu {
    /// Passes SPIR-V to the driver unchanged.
    pub fn shader_module(&self, words: &[u32], entry: &str, threads: [u32; 3]) -> wgpu::ShaderModule {
        let entry = wgpu::PassthroughShaderEntryPoint { name: entry.into(), workgroup_size: threads.into() };
        let descriptor = wgpu::ShaderModuleDescriptorPassthrough {
            entry_points: vec![entry].into(),
            spirv: Some(words.into()),
            ..Default::default()
        };
        // SAFETY: the module is ours or has passed spirv-val, and `rebind` matched each binding to its resource.
        // Whatever else goes wrong ends only this worker.
        unsafe { self.device.create_shader_module_passthrough(descriptor) }
    }

    pub async fn open(index: usize) -> Result<Self, Error> {
        let adapter = adapters().await.into_iter().nth(index).ok_or(Error::AdapterGone)?;
        let offered = offered(&adapter).ok_or(Error::AdapterTooOld)?;
        let optional = wgpu::Features::SHADER_F16
            | wgpu::Features::FLOAT32_FILTERABLE
            | wgpu::Features::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES
            | wgpu::Features::SHADER_INT64_ATOMIC_ALL_OPS
            | ARRAYS
            | wgpu::Features::SUBGROUP
            | wgpu::Features::EXPERIMENTAL_RAY_QUERY;
        let descriptor = wgpu::DeviceDescriptor {
            required_features: wgpu::Features::PASSTHROUGH_SHADERS | (adapter.features() & optional),
            required_limits: adapter.limits(),
            // SAFETY: whatever goes wrong with ray queries ends only this worker.
            experimental_features: unsafe { wgpu::ExperimentalFeatures::enabled() },
            ..Default::default()
        };
        let opened = open_raw(&adapter, &offered, &descriptor)?;
        // SAFETY: `opened` comes from this adapter, with these features and limits.
        let (device, queue) = unsafe { adapter.create_device_from_hal(opened, &descriptor) }
            .map_err(|error| Error::CannotOpenDevice(error.into()))?;
        let facts = facts(&adapter, &offered);
        Ok(Self {
            capabilities: capabilities(&offered, &facts, device.features()),
            newest_spirv: if offered.has_vulkan_1_3 { 0x0001_0600 } else { 0x0001_0500 },
            max_waves_in_group: offered.wave_size_control.max_compute_workgroup_subgroups,
            device,
            queue,
            facts,
        })
    }
}

fn open_raw(
    adapter: &wgpu::Adapter,
    offered: &Offered,
    descriptor: &wgpu::DeviceDescriptor<'_>,
) -> Result<wgpu::hal::OpenDevice<Vulkan>, Error> {
    // SAFETY: the handles are not destroyed here, and `adapter` keeps them alive.
    let hal = unsafe { adapter.as_hal::<Vulkan>() }.ok_or(Error::AdapterGone)?;
    let mut extensions = hal.required_device_extensions(descriptor.required_features);
    extensions.extend(offered.maximal_reconvergence.then_some(MAXIMAL_RECONVERGENCE));
    extensions.extend(offered.linear_quads.then_some(COMPUTE_DERIVATIVES));
    extensions.extend(offered.quad_control.then_some(QUAD_CONTROL));
    extensions.extend(offered.demotion.then_some(DEMOTION));
    let names: Vec<_> = extensions.iter().map(|name| name.as_ptr()).collect();
    let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
    let mut wgpu_features = hal.physical_device_features(&extensions, descriptor.required_features);
    let core = vk::PhysicalDeviceFeatures {
        shader_image_gather_extended: offered.core.shader_image_gather_extended,
        shader_storage_image_extended_formats: offered.core.shader_storage_image_extended_formats,
        shader_storage_image_read_without_format: offered.core.shader_storage_image_read_without_format,
        shader_storage_image_write_without_format: offered.core.shader_storage_image_write_without_format,
        shader_int16: offered.core.shader_int16,
        shader_int64: offered.core.shader_int64,
        shader_float64: offered.core.shader_float64,
        ..wgpu_features.get_core()
    };
    let mut reconvergence =
        vk::PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR::default().shader_maximal_reconvergence(true);
    let mut layout =
        vk::PhysicalDeviceScalarBlockLayoutFeatures::default().scalar_block_layout(offered.scalar_layout);
    let mut waves = vk::PhysicalDeviceShaderSubgroupExtendedTypesFeatures::default()
        .shader_subgroup_extended_types(offered.wave_extended_types);
    let mut derivatives =
        vk::PhysicalDeviceComputeShaderDerivativesFeaturesNV::default().compute_derivative_group_linear(true);
    let mut quads = vk::PhysicalDeviceShaderQuadControlFeaturesKHR::default().shader_quad_control(true);
    let mut demotion = vk::PhysicalDeviceShaderDemoteToHelperInvocationFeatures::default()
        .shader_demote_to_helper_invocation(true);
    let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues).enabled_extension_names(&names);
    // wgpu sets the core features here, so ours must come after.
    let mut info = wgpu_features
        .add_to_device_create(info)
        .enabled_features(&core)
        .push_next(&mut layout)
        .push_next(&mut waves);
    if offered.maximal_reconvergence {
        info = info.push_next(&mut reconvergence);
    }
    if offered.linear_quads {
        info = info.push_next(&mut derivatives);
    }
    if offered.quad_control {
        info = info.push_next(&mut quads);
    }
    if offered.demotion {
        info = info.push_next(&mut demotion);
    }
    // wgpu has chained the memory model, switched off. A chain may hold a structure only once.
    let mut next = info.p_next.cast_mut().cast::<vk::BaseOutStructure<'_>>();
    // SAFETY: the chain's structures all start like `BaseOutStructure`, and are mutably borrowed by `info`.
    unsafe {
        while !next.is_null() {
            if (*next).s_type == vk::StructureType::PHYSICAL_DEVICE_VULKAN_MEMORY_MODEL_FEATURES {
                let model = next.cast::<vk::PhysicalDeviceVulkanMemoryModelFeatures<'_>>();
                (*model).vulkan_memory_model = offered.memory_model.into();
                (*model).vulkan_memory_model_device_scope = offered.memory_model_device_scope.into();
            }
            next = (*next).p_next;
        }
    }
    // SAFETY: `info` asks only for what the device offers, and includes all that wgpu asked for.
    unsafe {
        let raw = hal
            .shared_instance()
            .raw_instance()
            .create_device(hal.raw_physical_device(), &info, None)
            .map_err(|error| Error::CannotOpenDevice(error.into()))?;
        let raw = pipeline_hooks::install(&raw);
        let wgpu::DeviceDescriptor { required_features, required_limits, memory_hints, .. } = descriptor;
        hal.device_from_raw(raw, None, &extensions, *required_features, required_limits, memory_hints, 0, 0)
            .map_err(|error| Error::CannotOpenDevice(error.into()))
    }
}

fn capabilities(offered: &Offered, facts: &AdapterFacts, features: wgpu::Features) -> Vec<Capability> {
    use Capability::*;
    use vk::SubgroupFeatureFlags as Wave;
    let wave = |operation| offered.wave_operations.contains(operation);
    let half = features.contains(wgpu::Features::SHADER_F16);
    let groups: [(&[Capability], bool); _] = [
        (&[Shader, Matrix, ImageQuery, DerivativeControl, Sampled1D, Image1D], true),
        (&[StorageImageExtendedFormats], offered.core.shader_storage_image_extended_formats == vk::TRUE),
        (&[StorageImageReadWithoutFormat], offered.core.shader_storage_image_read_without_format == vk::TRUE),
        (
            &[StorageImageWriteWithoutFormat],
            offered.core.shader_storage_image_write_without_format == vk::TRUE,
        ),
        (&[Int64Atomics], features.contains(wgpu::Features::SHADER_INT64_ATOMIC_ALL_OPS)),
        (
            &[
                ShaderNonUniform,
                SampledImageArrayDynamicIndexing,
                StorageBufferArrayDynamicIndexing,
                StorageImageArrayDynamicIndexing,
                SampledImageArrayNonUniformIndexing,
                StorageBufferArrayNonUniformIndexing,
                StorageImageArrayNonUniformIndexing,
            ],
            features.contains(ARRAYS),
        ),
        (&[ImageGatherExtended], facts.extended_gathers),
        (&[ComputeDerivativeGroupLinearKHR], offered.linear_quads),
        (&[QuadControlKHR], offered.quad_control),
        (&[DemoteToHelperInvocation], offered.demotion),
        (&[Int8], offered.int8),
        (&[DotProduct, DotProductInput4x8BitPacked], offered.dot_products),
        (
            &[RayQueryKHR, RayTraversalPrimitiveCullingKHR],
            features.contains(wgpu::Features::EXPERIMENTAL_RAY_QUERY),
        ),
        (&[Int16], offered.core.shader_int16 == vk::TRUE),
        (&[Int64], offered.core.shader_int64 == vk::TRUE),
        (&[Float64], offered.core.shader_float64 == vk::TRUE),
        (&[Float16, StorageBuffer16BitAccess, UniformAndStorageBuffer16BitAccess], half),
        (&[SignedZeroInfNanPreserve], offered.floats.shader_signed_zero_inf_nan_preserve_float32 == vk::TRUE),
        (&[RoundingModeRTE], offered.floats.shader_rounding_mode_rte_float32 == vk::TRUE),
        (&[DenormFlushToZero], offered.floats.shader_denorm_flush_to_zero_float32 == vk::TRUE),
        (&[VulkanMemoryModel], offered.memory_model),
        (&[VulkanMemoryModelDeviceScope], offered.memory_model_device_scope),
        (&[GroupNonUniform], wave(Wave::BASIC)),
        (&[GroupNonUniformVote], wave(Wave::VOTE)),
        (&[GroupNonUniformArithmetic], wave(Wave::ARITHMETIC)),
        (&[GroupNonUniformBallot], wave(Wave::BALLOT)),
        (&[GroupNonUniformShuffle], wave(Wave::SHUFFLE)),
        (&[GroupNonUniformShuffleRelative], wave(Wave::SHUFFLE_RELATIVE)),
        (&[GroupNonUniformClustered], wave(Wave::CLUSTERED)),
        (&[GroupNonUniformQuad], wave(Wave::QUAD)),
    ];
    groups.into_iter().filter(|(_, enabled)| *enabled).flat_map(|(group, _)| group).copied().collect()
}
