//! Runs the passes that edit the syntax tree.

use model::Case;

use crate::draft::{Admitted, Draft, Gate};
use crate::search::{Search, Stopped};
use crate::{Goal, Verdict, passes, rename};

pub(crate) type Pass = fn(&Admitted, usize) -> Option<Vec<Draft>>;

pub(crate) async fn reduce(
    search: &mut Search<impl AsyncFnMut(&[Case]) -> Verdict>,
    gate: &Gate,
    mut best: Admitted,
    goal: Goal,
) -> Result<(), Stopped> {
    let polish: &[Pass] =
        if goal.executes { &[passes::cut_tokens] } else { &[passes::cut_tokens, passes::cut_registers] };
    // The last ones try a great deal, so they wait until the others are done.
    while sweep(search, gate, &mut best, passes::ALL).await? || sweep(search, gate, &mut best, polish).await?
    {
    }
    let names = [!goal.executes, false].map(|resources_too| (rename::renamed(&best, resources_too), ()));
    search
        .first_failing(names.into_iter(), |case| gate.admit(case).map(|admitted| (admitted.case, ())))
        .await
        .map(drop)
}

/// Whether anything helped.
async fn sweep(
    search: &mut Search<impl AsyncFnMut(&[Case]) -> Verdict>,
    gate: &Gate,
    best: &mut Admitted,
    passes: &[Pass],
) -> Result<bool, Stopped> {
    let mut progress = false;
    for pass in passes {
        let mut first_site = 0;
        loop {
            let so_far = &*best;
            let sites = (first_site..).map_while(|site| Some((site, pass(so_far, site)?)));
            let drafts = sites.flat_map(|(site, drafts)| drafts.into_iter().map(move |draft| (site, draft)));
            let smaller = drafts.filter_map(|(site, mut draft)| {
                (draft.cost() < so_far.cost).then(|| (draft.into_case(), site))
            });
            let admit = |case| {
                gate.admit(case)
                    .filter(|admitted| gate.improves(admitted, so_far))
                    .map(|admitted| (admitted.case.clone(), admitted))
            };
            let Some((site, admitted)) = search.first_failing(smaller, admit).await? else { break };
            // Something else now stands at this site.
            (first_site, *best, progress) = (site, admitted, true);
        }
    }
    Ok(progress)
}
