//! The syntax of shaders as people write them.
#![cfg(test)]

use hlslsmith_hlsl::{ErrorKind, Unit, syntax};
use model::{Flags, Includes};

const SAMPLE: &str = r#"
#pragma pack_matrix(row_major)
typedef struct { float3 at : POSITION; nointerpolation uint id : ID0; } Corner;
enum class Side : uint { Left = 1 << 2, Right };
interface Shape { float area(); };
class Disc : Shape { static const int sides = 1; float radius; float area() const { return radius; } };
struct Bits { uint low : 3; uint : 5; operator float() { return low; } };
template <typename T, int N = (4 > 2)> struct Row { using Cell = T; T cells[N]; };
template <> struct Row<bool, 1> { bool only; };
cbuffer Frame : register(b1, space2) { row_major float4x4 view : packoffset(c4); }
[[vk::binding(1, 2)]] globallycoherent RWTexture2D<unorm float4> images[] : register(u0);
sampler2D old < string label = "old"; > = sampler_state { Filter = LINEAR; };
unsigned int count = 3ul, others[2];
float Disc::scaled(float);
[maxvertexcount(Disc::sides + 2)]
void expand(triangle Corner corners[3], inout TriangleStream<Corner> stream, uniform bool) {
  Row<vector<int, 2>, 2>::Cell sample = 1.xx, point = { +'a', (int)-1.#INF };
  for (int i = 0, j = 1; i < j; i++, j--) [branch] if (int left = i >> j) discard;
  switch (count) { case Side::Left + 1: default: stream.Append(corners[sizeof(unsigned int) > 1]); }
  struct Local { int a; } local;
}
technique10 Old { pass P { SetPixelShader(NULL); } }
"#;

fn printed(text: &str) -> Result<String, hlslsmith_hlsl::Error> {
    let unit = Unit::read(text, &Includes::new(), &Flags::compute(6, 0))?;
    let _ = (unit.check(), unit.typed(), unit.runnable(), unit.declarations().inputs(&mut || 1));
    Ok(syntax::print(&unit.module))
}

#[test]
fn the_tree_keeps_what_was_written() {
    let text = printed(SAMPLE).unwrap_or_else(|error| panic!("{error}"));
    for part in [
        "nointerpolation uint id : ID0;",
        "Left = 1 << 2",
        "float area() const {",
        "template <typename T, int N = (4 > 2) >",
        "struct Row<bool, 1> {",
        "row_major float4x4 view : packoffset(c4);",
        "[[vk::binding(1, 2)]] globallycoherent RWTexture2D<unorm float4> images[] : register(u0);",
        "unsigned int count = 3ull;",
        "Row<vector<int, 2>, 2>::Cell sample = (1).xx;",
        "point = { +(97), (int)-1.#INF };",
        "for (int j = 1; i < j; (i++, j--))",
        "[branch] if (left) discard;",
        "case Side::Left + 1: default:",
    ] {
        assert!(text.contains(part), "{part}\n{text}");
    }
    assert_eq!(printed(&text).unwrap(), text);
}

#[test]
fn no_damage_makes_the_front_end_panic() {
    let cuts = (0..SAMPLE.len())
        .flat_map(|at| [SAMPLE[..at].to_owned(), format!("{}{}", &SAMPLE[..at], &SAMPLE[at + 1..])]);
    assert!(cuts.filter(|damaged| printed(damaged).is_err()).count() > SAMPLE.len());
}

#[test]
fn every_kind_of_nesting_meets_the_limit() {
    for (start, open, middle, close, end) in [
        ("int a = ", "(", "1", ")", ";"),
        ("int a = ", "{", "1", "}", ";"),
        ("int a = ", "f(", "1", ")", ";"),
        ("int a = ", "(int)", "1", "", ";"),
        ("int a = ", "a ? 1 : ", "1", "", ";"),
        ("int a = ", "sizeof(", "1", ")", ";"),
        ("int a = 1", ".x", "", "", ";"),
        ("int a = (", "1, ", "1", "", ");"),
        ("", "vector<", "int", ", 2>", " a;"),
        ("", "A<1>::", "B", "", " a;"),
        ("", "namespace a {", "", "}", ""),
        ("", "struct a {", "", "};", ""),
        ("", "template <typename T> ", "int a;", "", ""),
        ("void f() {", "if (a) {} else ", ";", "", "}"),
        ("void f() {", "for (;;) {", "", "}", "}"),
        ("void f() {", "struct a { void f() {", "", "} };", "}"),
        ("#if ", "!", "1", "", "\n#endif"),
    ] {
        let nested =
            |depth: usize| printed(&[start, &open.repeat(depth), middle, &close.repeat(depth), end].concat());
        assert!(nested(300).is_ok(), "{open}: {}", nested(300).unwrap_err());
        // Just inside the limit, the passes over the tree must not run out of stack.
        assert!(
            [650, 1000, 2000]
                .iter()
                .all(|&depth| nested(depth).err().is_none_or(|error| error.kind == ErrorKind::Limit)),
            "{open}"
        );
        assert_eq!(nested(50_000).unwrap_err().kind, ErrorKind::Limit, "{open}");
    }
}

#[test]
fn a_bit_fields_width_is_printed_before_its_semantic() {
    let printed = hlslsmith_hlsl::syntax::print(
        &hlslsmith_hlsl::syntax::parse("struct S { uint a : 3 : A; };").unwrap(),
    );
    assert!(printed.contains("uint a : 3 : A;"), "{printed}");
}

#[test]
fn comparisons_with_a_variable_named_as_a_type_are_no_template_arguments() {
    for (value, expected) in [
        ("f(a < Bin, b > c)", "f(a < Bin, b > c)"),
        ("a < Bin && b > -c", "(a < Bin) && b > -c"),
        ("f(a < Bin, b > !c)", "f((a < Bin), b > !c)"),
        ("a.Load<Bin>(0) - 1", "a.Load<Bin>(0) - 1"),
    ] {
        let text = printed(&format!("struct Bin {{}}; int g(int Bin) {{ return {value}; }}")).unwrap();
        assert!(text.contains(&format!("return {expected};")), "{text}");
    }
}

#[test]
fn an_empty_statement_before_any_label_is_no_case() {
    let with = |body: &str| printed(&format!("void f(int a) {{ switch (a) {{ {body} }} }}")).unwrap();
    assert_eq!(with(";"), with(""));
}

#[test]
fn parentheses_stay_where_they_keep_comparisons_from_being_template_arguments() {
    for statement in [
        "f((a < Bin), b > (c + d) * e);",
        "f((a < Bin), 1, b >> c);",
        "x = (a < Bin) && b > (int)c;",
        "x = (vector < a) ? b : c > -d;",
        "int x[2] = { (y = a < Bin), b > ::c };",
        "x = ((a < Bin), b > (1).x);",
        "x = a < 0 || a > b.y;",
        "x = a.Load < 3;",
        "a < b && c > d;",
        "a < b ? f() : c > d;",
        "Row<(A && B)> row;",
    ] {
        let source =
            format!("struct Bin {{}}; template <bool B> struct Row {{}}; void g(int Bin) {{ {statement} }}");
        let text = printed(&source).unwrap();
        assert!(text.contains(statement), "{text}");
    }
}
