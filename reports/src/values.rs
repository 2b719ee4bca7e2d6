//! The words of a case's buffers, read as the types that the shader gives them.

use std::collections::BTreeMap;

use hlsl::interpret::{Interpreter, Layout, Trace};
use hlsl::{Declarations, Scalar, Unit};
use model::{Case, Content, FloatWidth, JobResult, Raster, Resource, TexelFormat};

/// Past this many, a table of wrong values says nothing more.
const MAX_WRONG_WORDS: usize = 8;
/// So many words of each input are listed.
const MAX_INPUT_WORDS: usize = 48;
/// A page must not wait for a long run. Its words then have only their declared types.
const MAX_STEPS: u64 = 1_000_000;
const ANY_WAVE_SIZE: u32 = 8;

pub struct TypedWords<'a> {
    case: &'a Case,
    declarations: Option<Declarations>,
    /// For each buffer and word that a run used: its type, and whether it is the second word of that. `None` if there was no run.
    used: Option<BTreeMap<(String, usize), (Scalar, bool)>>,
}

pub struct WrongWord {
    pub buffer: String,
    pub position: usize,
    pub ty: Scalar,
    pub expected: String,
    pub actual: String,
}

/// One resource, or the draw, as a line of text.
pub struct InputLine {
    pub name: String,
    pub contents: String,
}

fn used_words(unit: &Unit, case: &Case) -> Option<BTreeMap<(String, usize), (Scalar, bool)>> {
    let program = unit.check().ok()?;
    let mut trace = Trace::default();
    let layout = Layout::linear(ANY_WAVE_SIZE, program.group_size());
    Interpreter::new(&program, case.inputs.as_ref()?)
        .max_steps(MAX_STEPS)
        .tracing(&mut trace)
        .run(&layout)
        .ok()?;
    Some(
        trace
            .used_words
            .into_iter()
            .map(|used| ((used.buffer, used.word), (used.kind, used.is_upper)))
            .collect(),
    )
}

impl<'a> TypedWords<'a> {
    pub fn of(case: &'a Case) -> Self {
        let unit = case.inputs.as_ref().and_then(|_| Unit::of(case).ok());
        let used = unit.as_ref().and_then(|unit| used_words(unit, case));
        Self { case, declarations: unit.map(|unit| unit.declarations()), used }
    }

    /// A raw buffer declares only `uint`s, so its word has the type that the shader loads or stores there.
    fn scalar(&self, buffer: &str, position: usize) -> (Scalar, bool) {
        let resources = self.case.inputs.iter().flat_map(|inputs| &inputs.resources);
        let Some(resource) = resources.into_iter().find(|resource| resource.name == buffer) else {
            return (if buffer == Raster::TARGET { Scalar::Float } else { Scalar::Uint }, false);
        };
        if let Content::Texture(texture) | Content::RwTexture(texture) = &resource.content {
            return match texture.format {
                TexelFormat::Float | TexelFormat::Depth => (Scalar::Float, false),
                TexelFormat::Int => (Scalar::Int, false),
                TexelFormat::Uint => (Scalar::Uint, false),
            };
        }
        let declared =
            self.declarations.as_ref().and_then(|all| all.scalar_at(resource.register(), position));
        let used = self.used.as_ref().and_then(|used| used.get(&(buffer.into(), position)).copied());
        declared.or(used).unwrap_or((Scalar::Uint, false))
    }

    pub fn type_of(&self, buffer: &str, position: usize) -> Scalar {
        self.scalar(buffer, position).0
    }

    /// The value of the scalar that has this one of the buffer's `words`. A word with two 16-bit scalars gives both.
    pub fn read(&self, buffer: &str, words: &[u32], position: usize) -> String {
        let (kind, is_upper) = self.scalar(buffer, position);
        let word = |position: usize| u64::from(words.get(position).copied().unwrap_or(0));
        match if kind.is_minimum() { 32 } else { kind.bits() } {
            16 => {
                format!("{}, {}", spelled(kind, word(position) & 0xffff), spelled(kind, word(position) >> 16))
            }
            64 => {
                let first = position.saturating_sub(is_upper.into());
                spelled(kind, word(first) | word(first + 1) << 32)
            }
            _ => spelled(kind, word(position)),
        }
    }

    /// What the shader is given. Of a buffer, only the words that it uses are listed.
    pub fn inputs(&self) -> Vec<InputLine> {
        let Some(inputs) = &self.case.inputs else { return Vec::new() };
        let mut lines = Vec::new();
        let mut add = |name: &str, contents| lines.push(InputLine { name: name.into(), contents });
        match &inputs.raster {
            Some(raster) => {
                let (width, height) = (Raster::WIDTH, Raster::HEIGHT);
                add(
                    "draw",
                    format!(
                        "one triangle over the upper left half of a target of {width} by {height} pixels"
                    ),
                );
                for interpolant in &raster.interpolants {
                    let corners = [0, 1, 2].map(|corner| {
                        let components = interpolant
                            .components
                            .iter()
                            .map(|all| spelled(Scalar::Float, all[corner].into()));
                        format!("({})", components.collect::<Vec<_>>().join(", "))
                    });
                    add(&interpolant.semantic, format!("{} at the corners", corners.join(", ")));
                }
            }
            None => add(
                "dispatch",
                format!("{} by {} by {} groups", inputs.groups[0], inputs.groups[1], inputs.groups[2]),
            ),
        }
        for resource in &inputs.resources {
            add(&resource.name, self.contents(resource));
        }
        lines
    }

    fn contents(&self, resource: &Resource) -> String {
        let name = &resource.name;
        match &resource.content {
            Content::Constants(buffer) | Content::Buffer(buffer) | Content::RwBuffer(buffer) => {
                let words = &buffer.words;
                if words.iter().all(|&word| word == 0) {
                    return format!("{} bytes of zeros", 4 * words.len());
                }
                let is_used = |&position: &usize| {
                    self.used.as_ref().is_none_or(|used| used.contains_key(&(name.clone(), position)))
                };
                let positions =
                    (0..words.len()).filter(is_used).filter(|&position| !self.scalar(name, position).1);
                let values = positions
                    .map(|position| format!("byte {}: {}", 4 * position, self.read(name, words, position)));
                format!("{} bytes. {}", 4 * words.len(), first_few(values, "; "))
            }
            Content::Texture(texture) | Content::RwTexture(texture) => {
                let values =
                    (0..texture.words.len()).map(|position| self.read(name, &texture.words, position));
                let (shape, ty) = (texture.shape.type_name(), self.type_of(name, 0));
                format!(
                    "{shape}<{ty}{}> of {} by {}. {}",
                    texture.channels,
                    texture.width,
                    texture.height,
                    first_few(values, ", ")
                )
            }
            Content::Sampler(sampler) => {
                let comparison =
                    sampler.comparison.map(|comparison| format!(", {comparison:?}")).unwrap_or_default();
                format!("a sampler: {:?}, {:?}{comparison}", sampler.filter, sampler.address)
            }
            Content::Scene(triangles) => {
                let coordinates = triangles.as_flattened().as_flattened().iter();
                let values = coordinates.map(|&bits| spelled(Scalar::Float, bits.into()));
                format!("{} triangles. {}", triangles.len(), first_few(values, ", "))
            }
        }
    }
}

/// The first few words that differ in a `result` of `case`.
pub fn wrong_words(case: &Case, result: &JobResult) -> Vec<WrongWord> {
    let (Some(expected), Some(actual)) = (&result.expected, &result.actual) else { return Vec::new() };
    let typed = TypedWords::of(case);
    let mut wrong = Vec::new();
    for (buffer, expected) in expected {
        let Some(actual) = actual.get(buffer) else { continue };
        let positions = (0..expected.len().min(actual.len())).filter(|&at| expected[at] != actual[at]);
        for position in positions.take(MAX_WRONG_WORDS - wrong.len()) {
            let both =
                |words: &[u32]| format!("{} ({:#x})", typed.read(buffer, words, position), words[position]);
            let ty = typed.type_of(buffer, position);
            wrong.push(WrongWord {
                buffer: buffer.clone(),
                position,
                ty,
                expected: both(expected),
                actual: both(actual),
            });
        }
    }
    wrong
}

fn first_few(values: impl Iterator<Item = String>, separator: &str) -> String {
    let mut values: Vec<String> = values.take(MAX_INPUT_WORDS + 1).collect();
    if let Some(extra) = values.get_mut(MAX_INPUT_WORDS) {
        *extra = "…".into();
    }
    values.join(separator)
}

/// A buffer holds a minimum-precision scalar in 32 bits.
fn spelled(kind: Scalar, bits: u64) -> String {
    match kind {
        Scalar::Bool if bits <= 1 => (bits == 1).to_string(),
        Scalar::Half => format!("{:?}", FloatWidth::Half.value(bits)),
        Scalar::Float | Scalar::Min16Float => format!("{:?}", f32::from_bits(bits as u32)),
        Scalar::Double => format!("{:?}", f64::from_bits(bits)),
        Scalar::Int16 => (bits as i16).to_string(),
        Scalar::Int | Scalar::Min16Int => (bits as i32).to_string(),
        Scalar::Int64 => bits.cast_signed().to_string(),
        Scalar::Bool | Scalar::Uint16 | Scalar::Uint | Scalar::Min16Uint | Scalar::Uint64 => bits.to_string(),
    }
}
