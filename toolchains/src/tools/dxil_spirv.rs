//! dxil-spirv, which turns DXIL and DXBC into SPIR-V. It is how Direct3D's formats get to a Vulkan driver.

use async_trait::async_trait;
use dxil_spirv::binding::{
    Bindless, CbvVulkanBinding, D3dBinding, ResourceKind, SrvVulkanBinding, UavVulkanBinding, VulkanBinding,
    VulkanDescriptorType, VulkanShaderStageIo, VulkanShaderStageIoFlags,
};
use dxil_spirv::options::ConverterOption;
use dxil_spirv::{Converter, ParsedBlob};
use model::{Format, Register, RegisterClass, Stage, Tracker};
use oracles::observation::{Cause, StageError};

use crate::linked;
use crate::program::words;
use crate::tool::{Bindings, Invocation, LinkedError, LinkedInput, Mode, Tool, ToolInfo, ToolOutput};
use crate::toolchain::Toolchain;
use crate::workers::ToolWorkers;

static INFO: ToolInfo = ToolInfo {
    modes: &[
        Mode::named("dxil-spirv", Format::Dxil, Format::Spirv),
        Mode::named("dxil-spirv", Format::Dxbc, Format::Spirv),
    ],
    tracker: Some(Tracker::at("https://github.com/HansKristian-Work/dxil-spirv/issues")),
    bindings: Bindings::RegisterClasses,
    ..ToolInfo::of(Stage::DxilSpirv)
};

/// dxil-spirv leaves DXBC to another project, whose code it carries.
pub const DXBC_TRACKER: Tracker = Tracker::at("https://github.com/doitsujin/dxbc-spirv/issues");

pub(super) struct DxilSpirv;

#[async_trait(?Send)]
impl Tool for DxilSpirv {
    fn info(&self) -> &'static ToolInfo {
        &INFO
    }

    async fn run(
        &self,
        workers: &mut ToolWorkers,
        invocation: &Invocation<'_>,
    ) -> Result<ToolOutput, StageError> {
        if invocation.input.flags.profile.is_direct3d9() {
            return Err(StageError::new(
                Cause::NotExecutable,
                "shader model 3 executes only through MojoShader",
            ));
        }
        linked::run(workers, invocation).await
    }

    fn command_line(&self, invocation: &Invocation<'_>) -> Option<Vec<String>> {
        let mut line = words(
            "dxil-spirv {input} --ssbo-uav --ssbo-srv --enable-shader-demote --validate --output {output}",
        );
        if invocation.reconverge {
            line.extend(words("--quad-control-maximal-reconvergence --force-maximal-reconvergence"));
        }
        Some(line)
    }

    fn run_linked(&self, input: &LinkedInput) -> Result<Vec<u8>, LinkedError> {
        // The library explains its failures on standard error, which the parent adds to this message.
        match convert(input) {
            Ok(module) => Ok(bytecode::spirv_module::bytes(&module)),
            Err(error) => Err(LinkedError::Refused(error.to_string())),
        }
    }

    fn keeps_reconvergence(&self, _toolchain: Option<&Toolchain>) -> bool {
        true
    }
}

fn binding(class: RegisterClass, resource: &D3dBinding) -> VulkanBinding {
    let register = Register { class, index: resource.register_index, space: resource.register_space };
    // The default for these is a texel buffer, which wgpu lacks.
    let is_buffer = matches!(resource.kind, ResourceKind::RawBuffer | ResourceKind::StructuredBuffer);
    VulkanBinding {
        set: register.space,
        binding: register.binding(),
        root_constant_index: 0,
        bindless: Bindless { heap_root_offset: 0, use_heap: false },
        descriptor_type: if is_buffer { VulkanDescriptorType::Ssbo } else { VulkanDescriptorType::Identity },
    }
}

fn convert(input: &LinkedInput) -> dxil_spirv::Result<Vec<u32>> {
    let blob = ParsedBlob::parse(&input.bytes)?;
    let mut converter = Converter::new(&blob)?;
    converter.set_srv_remapper(|resource| {
        let binding = binding(RegisterClass::ReadOnly, resource);
        Some(SrvVulkanBinding { buffer_binding: binding, offset_binding: binding })
    });
    converter.set_uav_remapper(|resource| {
        // The executor binds no counters.
        if resource.has_counter {
            return None;
        }
        let binding = binding(RegisterClass::Writable, &resource.binding);
        Some(UavVulkanBinding { buffer_binding: binding, counter_binding: binding, offset_binding: binding })
    });
    converter.set_cbv_remapper(|resource| {
        Some(CbvVulkanBinding::Uniform(binding(RegisterClass::Constants, resource)))
    });
    converter.set_sampler_remapper(|resource| Some(binding(RegisterClass::Sampler, resource)));
    let semantics = input.semantics.clone();
    converter.set_stage_input_remapper(move |input| {
        let semantic = model::semantic(&format!("{}{}", input.semantic, input.semantic_index));
        let location =
            semantics.iter().position(|known| *known == semantic).unwrap_or(semantics.len()) as u32;
        Some(VulkanShaderStageIo { location, component: 0, flags: VulkanShaderStageIoFlags::None })
    });
    converter.add_option(&ConverterOption::ShaderDemoteToHelper { supported: true })?;
    // Each buffer is bound whole, so no offset is ever misaligned.
    converter.add_option(&ConverterOption::SsboAlignment { alignment: 1 })?;
    converter.add_option(&ConverterOption::QuadControlReconvergence {
        supports_quad_control: false,
        supports_maximal_reconvergence: input.reconverge,
        force_maximal_reconvergence: input.reconverge,
    })?;
    converter.run()?;
    converter.compiled_spirv()
}
