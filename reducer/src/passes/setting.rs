//! What surrounds the program: the group size, the flags and the inputs.

use hlsl::syntax::Item;
use model::{Buffer, Content};

use crate::draft::{Admitted, Draft};

pub(super) fn shrink_group(best: &Admitted, site: usize) -> Option<Vec<Draft>> {
    let size = *best.program.threads().get(site)?;
    let resize = |smaller: u32| {
        best.edited(|draft| {
            for item in &mut draft.module.items {
                if let Item::Function(function) = item {
                    function
                        .attributes
                        .iter_mut()
                        .filter_map(|attribute| attribute.arguments.get_mut(site))
                        .for_each(|size| *size = smaller);
                }
            }
        })
    };
    Some([1, 2, 4, size / 2, size - 1].map(resize).into())
}

pub(super) fn drop_flags(best: &Admitted, site: usize) -> Option<Vec<Draft>> {
    match site.checked_sub(1) {
        None => Some(vec![best.edited(|draft| draft.flags.profile.minor = 0)]),
        // The language version stays: compilers differ in their default.
        Some(at) if best.draft.flags.options.get(at)?.first().is_some_and(|name| name == "-HV") => {
            Some(Vec::new())
        }
        Some(at) => Some(vec![best.edited(|draft| drop(draft.flags.options.remove(at)))]),
    }
}

/// Drops inputs that are no longer declared, and shortens and clears buffers.
pub(super) fn shrink_inputs(best: &Admitted, site: usize) -> Option<Vec<Draft>> {
    let resource = best.draft.inputs.as_ref()?.resources.get(site)?;
    let declared = |item: &Item| matches!(item, Item::Resource(declaration) if declaration.register == resource.register());
    if !best.draft.module.items.iter().any(declared) {
        return Some(vec![best.edited(|draft| {
            draft.inputs.iter_mut().for_each(|inputs| drop(inputs.resources.remove(site)))
        })]);
    }
    let change = |edit: &dyn Fn(&mut Buffer)| {
        best.edited(|draft| {
            if let Some(Content::Buffer(buffer) | Content::RwBuffer(buffer)) =
                draft.inputs.as_mut().map(|inputs| &mut inputs.resources[site].content)
            {
                edit(buffer);
            }
        })
    };
    let mut drafts: Vec<Draft> =
        (0..12).map(|power| change(&|buffer| buffer.words.truncate(1 << power))).collect();
    drafts.push(change(&|buffer| buffer.words.fill(0)));
    Some(drafts)
}
