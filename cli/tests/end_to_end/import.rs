use crate::support::{Sandbox, finding};

/// As the libFuzzer target does it.
fn panics_naga(input: &[u8]) -> bool {
    let case = generators::from_fuzzer_input(input).unwrap().case;
    if case.flags.is_wide() {
        return false;
    }
    let lowered =
        hlsl::lower(&hlsl::analyse(&case.source, &case.flags).unwrap(), hlsl::Reconvergence::Unspecified);
    lowered.is_ok_and(|spirv| {
        std::panic::catch_unwind(|| naga_hlsl::write(&spirv, &case.flags.profile)).is_err()
    })
}

#[test]
fn an_input_on_which_naga_panics_becomes_a_reduced_finding() {
    let sandbox = Sandbox::new();
    let mut inputs = (1..2000)
        .map(|step: usize| (0..4000).map(|at| (at * at * step / 7 + step) as u8).collect::<Vec<_>>());
    std::fs::write(sandbox.path("crash"), inputs.find(|input| panics_naga(input)).unwrap()).unwrap();
    sandbox.write("calm", "");
    assert_eq!(sandbox.run("import calm --json").exits(0).json()["jobs"], 3);
    let json = sandbox.run("import calm crash --no-catalogue --on builtin-naga-dxc --json").exits(1).json();
    assert_eq!(finding(&json, "crash", "naga")["reduced"], true);
    assert!(sandbox.run("import absent").exits(2).stderr.contains("absent"));
}
