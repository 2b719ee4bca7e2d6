//! Runs one compute shader through wgpu.

use model::{Content, Inputs, Outputs, TexelFormat};

use super::device::Gpu;
use super::protocol::Reply;
use super::resources::{Bound, create};
use super::spirv::{self, Rebound};

/// The last pipeline, since one shader often runs on several sets of inputs in a row.
pub(super) struct Compiled {
    words: Vec<u32>,
    entries: Vec<wgpu::BindGroupLayoutEntry>,
    pipeline: wgpu::ComputePipeline,
}

pub(super) async fn execute(gpu: &Gpu, last: &mut Option<Compiled>, words: &[u32], inputs: &Inputs) -> Reply {
    let shader = match spirv::rebind(words, inputs)
        .and_then(|shader| check_support(gpu, &shader, inputs).map(|()| shader))
    {
        Ok(shader) => shader,
        Err(why) => return Reply::Cannot(why),
    };
    let [internal, memory, validation] =
        [wgpu::ErrorFilter::Internal, wgpu::ErrorFilter::OutOfMemory, wgpu::ErrorFilter::Validation]
            .map(|filter| gpu.device.push_error_scope(filter));
    let outputs = dispatch(gpu, last, &shader, inputs);
    let errors = (validation.pop().await, memory.pop().await, internal.pop().await);
    last.take_if(|_| !matches!(errors, (None, None, None)));
    match errors {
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

fn dispatch(
    gpu: &Gpu,
    last: &mut Option<Compiled>,
    shader: &Rebound,
    inputs: &Inputs,
) -> Result<Outputs, String> {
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
    last.take_if(|last| last.words != shader.words || last.entries != entries);
    let pipeline = &last
        .get_or_insert_with(|| Compiled {
            words: shader.words.clone(),
            entries,
            pipeline: pipeline(device, shader, &layout),
        })
        .pipeline;
    let entries: Vec<_> = (0..)
        .zip(&bound)
        .map(|(binding, bound)| wgpu::BindGroupEntry { binding, resource: bound.resource() })
        .collect();
    let group = device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout: &layout,
        entries: &entries,
    });
    let mut encoder = device.create_command_encoder(&Default::default());
    let mut pass = encoder.begin_compute_pass(&Default::default());
    pass.set_pipeline(pipeline);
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
        let bytes = readback.get_mapped_range(..).map_err(|error| format!("the device was lost\n{error}"))?;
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
