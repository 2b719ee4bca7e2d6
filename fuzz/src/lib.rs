//! What each libFuzzer target does with one input. `Err` is a fault of ours, as is a panic outside naga.

mod fault;

use std::path::Path;

use hlsl::interpret::Layout;
use hlsl::{ErrorKind, Reconvergence, Unit};
use model::{Case, Flags};
use oracles::{Judgement, Reference};

pub use fault::Fault;

/// Any text is refused or read, and what is read prints as text that reads the same.
pub fn parser(input: &[u8]) -> Result<(), Fault> {
    let Ok(unit) = Unit::of(&Case::bare(String::from_utf8_lossy(input), Flags::compute(6, 6))) else {
        return Ok(());
    };
    unit.declarations();
    if let Some(error) = [unit.check().err(), unit.runnable().err()].into_iter().flatten().find(is_ours) {
        return Err(Fault::FrontEnd(error));
    }
    let printed = hlsl::syntax::print(&unit.module);
    match hlsl::syntax::parse(&printed).map(|again| hlsl::syntax::print(&again)) {
        Ok(again) if again != printed => Err(Fault::PrintsDifferently { printed, again }),
        // The printer's parentheses may take it past the limit on nesting.
        Err(error) if error.kind != ErrorKind::Limit => Err(Fault::PrintedDoesNotParse { printed, error }),
        _ => Ok(()),
    }
}

fn is_ours(error: &hlsl::Error) -> bool {
    error.kind == ErrorKind::Internal
}

/// Any file is refused or read, and a test that can be written of it has the same inputs and expected outputs.
pub fn case_formats(input: &[u8]) -> Result<(), Fault> {
    let path = Path::new("no such folder/case.test");
    let read = |bytes: &[u8]| corpus::read_stream(bytes, path, &[]);
    let Ok(corpus::Reading { case, .. }) = read(input) else { return Ok(()) };
    corpus::to_hlsl(&case);
    let Some(test) = corpus::check_writable(path, &case).ok().and_then(|()| corpus::to_test(&case)) else {
        return Ok(());
    };
    let again = match read(test.as_bytes()) {
        Ok(reading) => reading.case,
        Err(error) => return Err(Fault::WrittenTestIsNotRead { test, error: error.into() }),
    };
    if again.inputs != case.inputs || again.expected != case.expected {
        return Err(Fault::ReadBackDifferently { case: case.into(), again: again.into() });
    }
    Ok(())
}

fn generated(input: &[u8]) -> Result<Case, Fault> {
    Ok(generators::from_fuzzer_input(input).map_err(Fault::Generator)?.case)
}

/// Gives `None` for a library or a wide program, which `builtin` does not compile.
fn lowered(case: &Case) -> Result<Option<Vec<u32>>, Fault> {
    if !case.flags.profile.can_execute() || case.flags.is_wide() {
        return Ok(None);
    }
    match compile(case, Reconvergence::Maximal) {
        Ok(spirv) => Ok(Some(spirv)),
        Err(error) => Err(Fault::NotLowered { source: case.source.clone(), error }),
    }
}

fn compile(case: &Case, reconvergence: Reconvergence) -> Result<Vec<u32>, hlsl::Error> {
    hlsl::lower(&hlsl::analyse(&case.source, &case.flags)?, reconvergence)
}

/// `builtin`'s SPIR-V, on our interpreter of SPIR-V, gives the reference interpreter's result.
pub fn builtin(input: &[u8]) -> Result<(), Fault> {
    let case = generated(input)?;
    lowered(&case)?.map_or(Ok(()), |spirv| computes(&case, spirv, 4 << (input.len() % 3)))
}

fn computes(case: &Case, spirv: Vec<u32>, wave_size: u32) -> Result<(), Fault> {
    let reference = Reference::new(case, case.flags.language());
    let program = reference.program().map_err(|error| Fault::FrontEnd(error.clone()))?;
    let layout = Layout::linear(wave_size, program.group_size());
    match reference.judge_bytecode(&bytecode::Code::Spirv(spirv), &[], Some(&layout)) {
        Judgement::Wrong { difference, .. } => {
            Err(Fault::WrongCode { source: case.source.clone(), difference })
        }
        _ => Ok(()),
    }
}

/// naga writes SPIR-V, reads it and writes HLSL, as in the pipeline `builtin-naga-dxc`. It may refuse, but not panic.
pub fn naga(input: &[u8]) -> Result<(), Fault> {
    let case = generated(input)?;
    // The pipeline gets no wide program, so a panic on one could not be imported.
    if !case.flags.is_wide()
        && let Ok(spirv) = compile(&case, Reconvergence::Unspecified)
    {
        drop(naga_hlsl::write(&spirv, &case.flags.profile));
    }
    Ok(())
}

/// The source and the arguments, for DXIL.
pub fn dxc_job(input: &[u8]) -> Option<(String, String)> {
    let case = generated(input).ok().filter(|case| case.flags.profile.major == 6)?;
    let is_for_spirv =
        |option: &[String]| option.iter().any(|word| word.starts_with("-fvk-") || word.starts_with("-fspv-"));
    let flags = case.flags.without(|option| is_for_spirv(option) || Flags::is_own(option));
    Some((case.source, flags.words().join(" ")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_checked_in_cases_pass_whole_and_cut_short() {
        let cases =
            corpus::list_suite(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../corpus/cases")).unwrap();
        assert!(cases.len() > 70);
        for entry in cases {
            let (file, case) =
                (std::fs::read(&entry.path).unwrap(), corpus::read_case(&entry.path, &[]).unwrap().case);
            for share in [1, 2] {
                case_formats(&file[..file.len() / share]).unwrap();
                parser(&case.source.as_bytes()[..case.source.len() / share]).unwrap();
            }
        }
    }

    #[test]
    fn builtin_passes_and_another_programs_code_does_not() {
        let input = |step: usize| (0..3000).map(|at| (at * at * step / 7) as u8).collect::<Vec<_>>();
        for step in 1..20 {
            builtin(&input(step)).unwrap();
        }
        let right = generated(&[]).unwrap();
        let wrong =
            Case { source: right.source.replacen("checksum = 1u", "checksum = 2u", 1), ..right.clone() };
        computes(&right, lowered(&right).unwrap().unwrap(), 4).unwrap();
        let fault = computes(&right, lowered(&wrong).unwrap().unwrap(), 4).unwrap_err();
        assert!(matches!(fault, Fault::WrongCode { .. }), "{fault}");
    }
}
