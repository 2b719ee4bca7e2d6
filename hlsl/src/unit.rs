use std::sync::Arc;

use model::{Case, Flags, Includes};

use crate::error::Result;
use crate::ir::OpenPoint;
use crate::preprocess::{Source, preprocess};
use crate::syntax::{self, Module, Span};
use crate::{Declarations, Program, check};

/// A shader that has been preprocessed and parsed. The errors that come of it show their line.
pub struct Unit {
    pub module: Module,
    source: Arc<Source>,
    flags: Flags,
}

impl Unit {
    pub fn read(text: &str, includes: &Includes, flags: &Flags) -> Result<Self> {
        let source = preprocess(text, flags, includes)?;
        let module = syntax::parse(source.text()).map_err(|error| source.place(error))?;
        Ok(Self { module, source: source.into(), flags: flags.clone() })
    }

    pub fn of(case: &Case) -> Result<Self> {
        Self::read(&case.source, &case.includes, &case.flags)
    }

    /// Succeeds only if the shader is valid, and means the same to every compiler.
    pub fn check(&self) -> Result<Program> {
        self.source.doubt.clone().map_or(Ok(()), Err)?;
        self.placed(check::check(&self.module, &self.flags))
    }

    /// Takes more than [`Self::check`], for the types of a shader that may not be valid. Where the specifications let
    /// compilers differ, it follows DXC.
    pub fn typed(&self) -> Result<Program> {
        self.placed(check::typed(&self.module, &self.flags))
    }

    /// See [`partly_typed`](crate::partly_typed).
    pub fn partly_typed(&self) -> Program {
        check::partly_typed(&self.module, &self.flags)
    }

    /// The part that the entry point may reach, for a [tracking](crate::interpret::Interpreter::tracking) run. It says
    /// nothing of whether a compiler must accept the shader.
    pub fn runnable(&self) -> Result<Program> {
        let mut program = self.placed(check::runnable(&self.module, &self.flags))?;
        let open = self.source.left_open.clone().map(|what| OpenPoint { span: Span::default(), what });
        program.open_points.extend(open);
        program.for_one_compiler = program.for_one_compiler.or(self.source.for_one_compiler.clone());
        Ok(program)
    }

    /// The names of a library's ray-tracing shaders and exported functions. The first is the one that is executed.
    pub fn entry_points(&self) -> Vec<&str> {
        check::entry_points(&self.module, &self.flags)
    }

    /// Needs no function to be understood.
    pub fn declarations(&self) -> Declarations {
        check::declarations(&self.module, &self.flags)
    }

    fn placed(&self, checked: Result<Program>) -> Result<Program> {
        match checked {
            Ok(program) => Ok(Program { source: self.source.clone(), ..program }),
            Err(error) => Err(self.source.place(error)),
        }
    }
}
