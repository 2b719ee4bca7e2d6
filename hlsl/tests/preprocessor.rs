//! The preprocessor, seen through the tree that the parser makes of its output.
#![cfg(test)]

use hlslsmith_hlsl::{Error, ErrorKind, Unit, syntax};
use model::{Flags, Includes};

fn read(flags: &str, text: &str, includes: &[(&str, &str)]) -> Result<Unit, Error> {
    let includes = Includes::of(includes).unwrap();
    Unit::read(text, &includes, &Flags::parse(flags.split(' ')).unwrap())
}

/// What `use` becomes after `definitions`.
fn expanded(definitions: &str, used: &str) -> String {
    let unit = read("-T cs_6_2 -D GIVEN=7 -D BARE", &format!("{definitions}\nint v = {used};"), &[]);
    let printed = syntax::print(&unit.unwrap_or_else(|error| panic!("{error}")).module);
    printed.trim_start_matches("int v = ").trim_end_matches(";\n").into()
}

#[test]
fn macros_expand_by_the_rules_of_c() {
    for (definitions, used, result) in [
        ("", "GIVEN + BARE + __SHADER_TARGET_MINOR", "7 + 1 + 2"),
        ("#define A B + 1\n#define B A * 2", "A", "A * 2 + 1"),
        ("#define F(x) x + x", "F(F(1)) + F", "1 + 1 + 1 + 1 + F"),
        ("#define F (x)", "F", "x"),
        ("#define G F\n#define F(a, b) b - a", "G(f(1, 2), 3)", "3 - f(1, 2)"),
        (
            "#define J(a, b) a##b\n#define N 2",
            "J(Texture, 2D) + J(x, N) + J(, y) + J(1, u)",
            "Texture2D + xN + y + 1u",
        ),
        ("#define J(a, b) a##b\n#define K(a, b) J(a, b)\n#define N 2", "K(x, N)", "x2"),
        ("#define S(x) #x", "S( a  +\"b\" )", r#""a +\"b\"""#),
        ("#define V(f, ...) f(0, ##__VA_ARGS__)", "V(g) + V(g, 1, 2)", "g(0) + g(0, 1, 2)"),
        ("#define M -", "-M 1", "-(-1)"),
        ("#define L 1 + \\\n 2 // no more", "L", "1 + 2"),
        ("#define A 1\n#undef A", "A", "A"),
        ("\n\n", "__LINE__", "4"),
        ("#define F(a, b) a * b", "F(2,\n#if 0\n3\n#else\n4\n#endif\n)", "2 * 4"),
    ] {
        assert_eq!(expanded(definitions, used), result, "{definitions}");
    }
}

#[test]
fn conditions_pick_one_branch() {
    for (condition, holds) in [
        ("defined(GIVEN) && !defined OTHER", true),
        ("GIVEN * 2 == 14 ? 0 : 1", false),
        ("UNKNOWN", false),
        ("-1 < 0", true),
        ("-1 < 0u", false),
        ("0 && 1 / 0", false),
        ("(1 << 40) > 0x7fffffff && 'a' == 97", true),
    ] {
        let text = format!(
            "#if {condition}\n#define R 1\n#elif 1\n#if 0\nit's junk\n#endif\n#define R 0\n#else\n#error no\n#endif"
        );
        assert_eq!(expanded(&text, "R"), u8::from(holds).to_string(), "{condition}");
    }
}

#[test]
fn guards_and_pragma_once_end_a_cycle() {
    let files = [
        ("a.h", "#pragma once\n#include \"b.h\"\nint a;\n"),
        ("b.h", "#ifndef B\n#define B\n#include \"a.h\"\nint b;\n#endif\n"),
    ];
    let unit =
        read("-T cs_6_0", "#define NAME \"a.h\"\n#include NAME\n#include <b.h>\n#include \"a.h\"\n", &files)
            .unwrap();
    assert_eq!(syntax::print(&unit.module), "int b;\nint a;\n");
}

#[test]
fn an_error_shows_the_file_the_line_and_a_caret() {
    let text = "#include \"a.h\"\n[numthreads(1, 1, 1)]\nvoid main() { int é; }\n";
    let error = read("-T cs_6_0", text, &[("a.h", "\n")]).err().unwrap();
    assert_eq!(
        error.to_string(),
        "3:19: invalid: a stray character\n  |\n3 | void main() { int é; }\n  |                   ^"
    );
    let header = "#define USE(x) x\nvoid f() {\n\tUSE(nothing);\n}\n";
    let error = read("-T cs_6_0", "#include \"a.h\"\n", &[("a.h", header)]).unwrap().check().unwrap_err();
    assert_eq!(
        error.to_string(),
        "a.h:3:6: invalid: `nothing` is not declared\n  |\n3 |     USE(nothing);\n  |         ^"
    );
}

#[test]
fn bad_directives_and_bombs_name_their_cause() {
    let doubling = |body: &str| {
        (1..60)
            .map(|n| format!("#define A{n}{}\n", body.replace('@', &format!("A{}", n - 1))))
            .collect::<String>()
    };
    let files = [("a.h", "#include \"b.h\"\n"), ("b.h", "#include \"a.h\"\n")];
    for (text, kind, cause) in [
        ("#include \"gone.h\"".into(), ErrorKind::Invalid, "`gone.h` is not found"),
        ("#if 1".into(), ErrorKind::Invalid, "no `#endif`"),
        ("#if 1\n#else\n#else\n#endif".into(), ErrorKind::Invalid, "no open `#if`"),
        ("#error not  this".into(), ErrorKind::Invalid, "#error not this"),
        ("#define F(a) a\nF(1, 2)".into(), ErrorKind::Invalid, "takes 1 arguments, not 2"),
        ("#define F(a) a\nF(1".into(), ErrorKind::Invalid, "never end"),
        ("#include \"a.h\"".into(), ErrorKind::Limit, "a cyclic include: "),
        (doubling(" @ @") + "A59", ErrorKind::Limit, "expand to more than"),
        (format!("#define A0\n{}A59", doubling(" @ @")), ErrorKind::Limit, "expand to more than"),
        (
            format!("#define A0(x) x\n{}A59(a)", doubling("(x) @(x##x)")),
            ErrorKind::Limit,
            "expand to more than",
        ),
        (
            format!("#define F(a) a\n{}1{}", "F(".repeat(1000), ")".repeat(1000)),
            ErrorKind::Limit,
            "nest deeper",
        ),
    ] {
        let error = read("-T cs_6_0", &text, &files).err().unwrap();
        assert!(error.kind == kind && error.message.contains(cause), "{cause}: {error}");
    }
}

/// Otherwise a compiler would be judged on a program that it never saw.
#[test]
fn a_macro_that_differs_between_pipelines_fails_the_strict_check() {
    let main = "[numthreads(1, 1, 1)] void main() {}";
    for (flags, start, is_agreed) in [
        ("-T cs_6_0", "#ifdef __spirv__\n#endif", false),
        ("-T cs_6_0", "#if __HLSL_VERSION > 2018\n#endif", false),
        ("-T cs_6_0", "#ifdef __hlsl_dx_compiler\n#endif", true),
        ("-T cs_5_0", "#ifdef __hlsl_dx_compiler\n#endif", false),
        ("-T cs_5_0", "#ifndef __MY_HEADER__\n#endif", true),
    ] {
        let unit = read(flags, &format!("{start}\n{main}"), &[]).unwrap();
        assert_eq!((unit.check().is_ok(), unit.runnable().is_ok()), (is_agreed, true), "{flags} {start}");
    }
}
