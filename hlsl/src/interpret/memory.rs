//! Variables and buffers.

use std::collections::HashMap;

use model::{Content, Inputs, Outputs, Sampler, Texture};
use smallvec::SmallVec;

use super::value::{Value, Word};
use super::{Defined, Thread};
use crate::Scalar;
use crate::error::{ErrorKind, Result};
use crate::ir::{Program, ResourceId, VariableId};
use crate::syntax::Span;

/// The scalars that an assignable expression stands for, in one thread.
pub(super) type Place = SmallVec<[u32; 8]>;

/// HLSL has no recursion, so each variable of each thread has one fixed place.
pub(super) struct Variables {
    /// Where each variable starts among a thread's scalars, and after them the total.
    starts: Vec<usize>,
    /// `None` until written.
    scalars: Vec<Option<Word>>,
}

impl Variables {
    pub fn new(program: &Program) -> Self {
        let mut starts = vec![0];
        let mut total = 0;
        for variable in &program.variables {
            total += variable.ty.size();
            starts.push(total);
        }
        Self { starts, scalars: vec![None; total * program.group_size()] }
    }

    pub fn range(&self, variable: VariableId, thread: Thread) -> std::ops::Range<u32> {
        let base = thread * self.starts[self.starts.len() - 1];
        (base + self.starts[variable]) as u32..(base + self.starts[variable + 1]) as u32
    }

    pub fn read(&self, place: &[u32]) -> Defined<Value> {
        place.iter().map(|&at| self.scalars[at as usize].ok_or("a read of an uninitialized value")).collect()
    }

    pub fn write(&mut self, place: &[u32], value: &[Word]) {
        place.iter().zip(value).for_each(|(&at, &word)| self.scalars[at as usize] = Some(word));
    }

    /// Gives a whole variable a value, or makes it uninitialized.
    pub fn set(&mut self, variable: VariableId, thread: Thread, value: Option<&Value>) {
        for (component, at) in self.range(variable, thread).enumerate() {
            self.scalars[at as usize] = value.map(|value| value[component]);
        }
    }
}

/// Who has used a word of a writable buffer.
#[derive(Clone, Copy, PartialEq)]
enum Use {
    ReadBy(u64),
    ReadByMany,
    WrittenBy(u64),
}

pub(super) struct Resources<'a> {
    /// By the program's resource. `None` where the inputs have nothing in its register.
    bound: Vec<Option<&'a model::Resource>>,
    /// The words of writable buffers that have been used, by resource and position.
    used: HashMap<(ResourceId, usize), (Use, u32)>,
}

const UNBOUND: &str = "a resource for which the inputs hold nothing";
const RACE: &str = "a race: threads share a word that one of them writes";

impl<'a> Resources<'a> {
    pub fn bind(program: &Program, inputs: &'a Inputs) -> Result<Self> {
        let bound = program.resources.iter().map(|declared| match inputs.at(declared.register) {
            Some(given) if !declared.kind.accepts(&given.content) => {
                let message = format!("the input `{}` as the resource `{}`", given.name, declared.name);
                Err(ErrorKind::Unsupported.at(Span::default(), message))
            }
            given => Ok(given),
        });
        Ok(Self { bound: bound.collect::<Result<_>>()?, used: HashMap::new() })
    }

    fn content(&self, id: ResourceId) -> Option<&'a Content> {
        self.bound[id].map(|resource| &resource.content)
    }

    pub fn texture(&self, id: ResourceId) -> Defined<&'a Texture> {
        if let Some(Content::Texture(texture)) = self.content(id) { Ok(texture) } else { Err(UNBOUND) }
    }

    pub fn sampler(&self, id: ResourceId) -> Defined<Sampler> {
        if let Some(Content::Sampler(sampler)) = self.content(id) { Ok(*sampler) } else { Err(UNBOUND) }
    }

    /// The positions and first contents of `count` words, and whether they are writable.
    fn words(
        &self,
        id: ResourceId,
        address: Word,
        count: usize,
    ) -> Defined<(impl Iterator<Item = (usize, u32)> + use<'a>, bool)> {
        let (buffer, writable) = match self.content(id) {
            Some(Content::Buffer(buffer)) => (buffer, false),
            Some(Content::RwBuffer(buffer)) => (buffer, true),
            _ => return Err(UNBOUND),
        };
        let address = address.integer() as usize;
        if !address.is_multiple_of(4) {
            return Err("an address that is not a multiple of 4");
        }
        let words =
            buffer.words.get(address / 4..address / 4 + count).ok_or("an address outside the buffer")?;
        Ok(((address / 4..).zip(words.iter().copied()), writable))
    }

    pub fn load(&mut self, id: ResourceId, address: Word, kinds: &[Scalar], thread: u64) -> Defined<Value> {
        let (words, writable) = self.words(id, address, kinds.len())?;
        let load = |((position, first), &kind)| {
            if !writable {
                return Word::from_bits(kind, first);
            }
            let (usage, bits) = self.used.entry((id, position)).or_insert((Use::ReadBy(thread), first));
            match *usage {
                Use::WrittenBy(writer) if writer != thread => return Err(RACE),
                Use::ReadBy(reader) if reader != thread => *usage = Use::ReadByMany,
                _ => {}
            }
            Word::from_bits(kind, *bits)
        };
        words.zip(kinds).map(load).collect()
    }

    pub fn store(&mut self, id: ResourceId, address: Word, value: &Value, thread: u64) -> Defined<()> {
        for ((position, _), word) in self.words(id, address, value.len())?.0.zip(value) {
            let before = self.used.insert((id, position), (Use::WrittenBy(thread), word.to_bits()?));
            if before
                .is_some_and(|(usage, _)| usage != Use::ReadBy(thread) && usage != Use::WrittenBy(thread))
            {
                return Err(RACE);
            }
        }
        Ok(())
    }

    pub fn into_outputs(self, inputs: &Inputs) -> Outputs {
        let mut outputs = inputs.untouched_outputs();
        for ((id, position), (_, bits)) in self.used {
            if let Some(words) = self.bound[id].and_then(|resource| outputs.get_mut(&resource.name)) {
                words[position] = bits;
            }
        }
        outputs
    }
}
