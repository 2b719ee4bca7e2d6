//! Defining and expanding macros, by the rules of C99.

use std::cell::Cell;
use std::collections::HashMap;
use std::rc::Rc;

use super::{Piece, Preprocessor, Source, predefined, spelling};
use crate::error::{ErrorKind, Result};
use crate::syntax::lexer::{TokenKind, tokenize};
use crate::syntax::with_stack;

/// Of calls within arguments.
const MAX_CALL_DEPTH: usize = 256;

pub(super) struct Macro<'a> {
    /// Each one's position. `None` for a macro without parentheses.
    parameters: Option<HashMap<&'a str, usize>>,
    variadic: bool,
    body: Vec<Piece<'a>>,
    expanding: Cell<bool>,
}

enum Ahead<'a> {
    Piece(Piece<'a>),
    EndOf(Rc<Macro<'a>>),
}

/// What is still to be scanned: the expansions under way, and then the text.
struct Input<'a, 't> {
    /// The next comes last.
    expansions: Vec<Ahead<'a>>,
    text: &'t [Piece<'a>],
}

impl<'a> Input<'a, '_> {
    fn peek(&mut self) -> Option<Piece<'a>> {
        while let Some(Ahead::EndOf(ended)) = self.expansions.last() {
            ended.expanding.set(false);
            self.expansions.pop();
        }
        match self.expansions.last() {
            Some(Ahead::Piece(piece)) => Some(*piece),
            _ => self.text.first().copied(),
        }
    }

    fn next(&mut self) -> Option<Piece<'a>> {
        let piece = self.peek()?;
        if self.expansions.pop().is_none() {
            self.text = &self.text[1..];
        }
        Some(piece)
    }
}

impl<'a> Preprocessor<'a> {
    pub(super) fn define(&mut self, directive: Piece<'a>, line: &[Piece<'a>]) -> Result<()> {
        let malformed = || directive.error(ErrorKind::Invalid, "a malformed `#define`");
        let (name, mut body) =
            line.split_first().filter(|(name, _)| name.kind == TokenKind::Word).ok_or_else(malformed)?;
        let (mut parameters, mut variadic) = (None, false);
        if let [Piece { text: "(", spaced: false, .. }, rest @ ..] = body {
            let close = rest.iter().position(|piece| piece.text == ")").ok_or_else(malformed)?;
            let mut names = HashMap::new();
            for parameter in rest[..close].split(|piece| piece.text == ",").filter(|_| close > 0) {
                let name = match parameter {
                    _ if variadic => return Err(malformed()),
                    [Piece { text: "...", .. }] => "__VA_ARGS__",
                    [name] | [name, Piece { text: "...", .. }] if name.kind == TokenKind::Word => name.text,
                    _ => return Err(malformed()),
                };
                variadic = parameter.iter().any(|piece| piece.text == "...");
                if names.insert(name, names.len()).is_some() {
                    return Err(malformed());
                }
            }
            (parameters, body) = (Some(names), &rest[close + 1..]);
        }
        if [body.first(), body.last()].iter().flatten().any(|piece| piece.text == "##") {
            return Err(malformed());
        } else if variadic || body.iter().any(|piece| piece.text == "##") {
            self.doubt_for_fxc(directive, "a macro with `...` or `##`");
        }
        let definition = Macro { parameters, variadic, body: body.into(), expanding: false.into() };
        self.macros.insert(name.text, definition.into());
        Ok(())
    }

    pub(super) fn note_use(&mut self, name: Piece<'a>) {
        if predefined::varies(name.text, self.flags) {
            let what = format!("`{}`, which differs between the pipelines", name.text);
            self.doubt(name, &what);
            if predefined::follows_from_flags(name.text) {
                self.source.for_one_compiler.get_or_insert(what);
            } else {
                self.source.left_open.get_or_insert(what);
            }
        }
    }

    pub(super) fn expand(&mut self, text: &[Piece<'a>], depth: usize) -> Result<Vec<Piece<'a>>> {
        let mut expanded = Vec::new();
        with_stack(|| self.expand_into(text, depth, &mut |_, piece| expanded.push(piece)))?;
        Ok(expanded)
    }

    pub(super) fn expand_into(
        &mut self,
        text: &[Piece<'a>],
        depth: usize,
        emit: &mut dyn FnMut(&mut Source, Piece<'a>),
    ) -> Result<()> {
        let mut input = Input { expansions: Vec::new(), text };
        while let Some(piece) = input.next() {
            let piece = self.marked(piece);
            if piece.kind != TokenKind::Word || piece.spent {
                emit(&mut self.source, piece);
                continue;
            }
            self.note_use(piece);
            let definition = self.macros.get(piece.text).cloned();
            let Some(definition) = definition.filter(|found| {
                found.parameters.is_none() || input.peek().is_some_and(|next| next.text == "(")
            }) else {
                let piece = self.dynamic(piece).unwrap_or(piece);
                emit(&mut self.source, piece);
                continue;
            };
            let arguments = self.arguments(piece, &definition, &mut input)?;
            let mut replacement = self.substitute(piece, &definition, &arguments, depth)?;
            replacement.iter_mut().take(1).for_each(|first| first.spaced = piece.spaced);
            definition.expanding.set(true);
            input.expansions.push(Ahead::EndOf(definition));
            input.expansions.extend(replacement.into_iter().rev().map(Ahead::Piece));
        }
        Ok(())
    }

    fn marked(&self, piece: Piece<'a>) -> Piece<'a> {
        let recurs = || self.macros.get(piece.text).is_some_and(|found| found.expanding.get());
        Piece { spent: piece.spent || (piece.kind == TokenKind::Word && recurs()), ..piece }
    }

    fn dynamic(&mut self, name: Piece<'a>) -> Option<Piece<'a>> {
        let (kind, text) = match name.text {
            "__LINE__" => {
                self.doubt(name, "`__LINE__`");
                self.source
                    .left_open
                    .get_or_insert("`__LINE__`, which the compilers count differently".into());
                (TokenKind::Number, self.source.line(name.origin).to_string())
            }
            "__COUNTER__" => {
                self.counter += 1;
                (TokenKind::Number, (self.counter - 1).to_string())
            }
            "__FILE__" => (TokenKind::Text, format!("\"{}\"", self.open.last()?)),
            _ => return None,
        };
        Some(Piece { kind, text: self.arena.alloc_str(&text), ..name })
    }

    fn arguments(
        &mut self,
        call: Piece<'a>,
        definition: &Macro<'a>,
        input: &mut Input<'a, '_>,
    ) -> Result<Vec<Vec<Piece<'a>>>> {
        let Some(wanted) = definition.parameters.as_ref().map(HashMap::len) else { return Ok(Vec::new()) };
        input.next();
        let (mut arguments, mut current, mut open) = (Vec::new(), Vec::new(), 0);
        loop {
            let unclosed =
                || call.error(ErrorKind::Invalid, format!("the arguments of `{}` never end", call.text));
            let piece = input.next().ok_or_else(unclosed)?;
            match piece.text {
                ")" if open == 0 => break,
                "," if open == 0 && !(definition.variadic && arguments.len() + 1 == wanted) => {
                    arguments.push(std::mem::take(&mut current));
                    continue;
                }
                "(" => open += 1,
                ")" => open -= 1,
                _ => {}
            }
            self.spend(1, call)?;
            current.push(self.marked(piece));
        }
        arguments.extend((wanted > 0 || !current.is_empty()).then_some(current));
        arguments.extend((definition.variadic && arguments.len() + 1 == wanted).then(Vec::new));
        if arguments.len() != wanted {
            let message = format!("`{}` takes {wanted} arguments, not {}", call.text, arguments.len());
            return Err(call.error(ErrorKind::Invalid, message));
        } else if arguments.iter().any(Vec::is_empty) {
            self.doubt_for_fxc(call, "an empty argument");
        }
        Ok(arguments)
    }

    fn substitute(
        &mut self,
        call: Piece<'a>,
        definition: &Macro<'a>,
        arguments: &[Vec<Piece<'a>>],
        depth: usize,
    ) -> Result<Vec<Piece<'a>>> {
        if depth >= MAX_CALL_DEPTH {
            return Err(
                call.error(ErrorKind::Limit, format!("macro calls nest deeper than {MAX_CALL_DEPTH} levels"))
            );
        }
        let position = |piece: &Piece<'a>| definition.parameters.as_ref()?.get(piece.text).copied();
        let mut expanded = vec![None; arguments.len()];
        let (mut replacement, mut body) = (Vec::<Piece<'a>>::new(), &definition.body[..]);
        // An empty argument before `##` leaves nothing to join to.
        let (mut pasting, mut has_left) = (false, false);
        while let Some(first) = body.split_off_first() {
            let own = Piece { origin: call.origin, ..*first };
            let pasted = pasting || body.first().is_some_and(|next| next.text == "##");
            let mut part = match (first.text, position(first), body.first().and_then(position)) {
                ("##", ..) => {
                    pasting = true;
                    continue;
                }
                ("#", _, Some(at)) => {
                    body = &body[1..];
                    let quoted = spelling(&arguments[at]).replace('\\', "\\\\").replace('"', "\\\"");
                    vec![Piece {
                        kind: TokenKind::Text,
                        text: self.arena.alloc_str(&format!("\"{quoted}\"")),
                        ..own
                    }]
                }
                (_, Some(at), _) if pasted => arguments[at].clone(),
                (_, Some(at), _) => match &mut expanded[at] {
                    Some(known) => Vec::clone(known),
                    unknown => unknown.insert(self.expand(&arguments[at], depth + 1)?).clone(),
                },
                _ => vec![own],
            };
            part.iter_mut().take(1).for_each(|start| start.spaced = first.spaced);
            let joins = std::mem::take(&mut pasting) && has_left;
            has_left = joins || !part.is_empty();
            let is_rest = definition.variadic && position(first) == arguments.len().checked_sub(1);
            match (replacement.last().filter(|_| joins).copied(), part.first_mut()) {
                // `, ## __VA_ARGS__` drops the comma before nothing.
                (Some(Piece { text: ",", .. }), rest) if is_rest => {
                    replacement.pop_if(|_| rest.is_none());
                }
                (Some(left), Some(right)) => {
                    *right = self.joined(left, *right)?;
                    replacement.pop();
                }
                _ => {}
            }
            self.spend(part.iter().map(|piece| 1 + piece.text.len() / 16).sum::<usize>().max(1), call)?;
            replacement.extend(part);
        }
        self.spend(1, call).map(|()| replacement)
    }

    fn joined(&mut self, left: Piece<'a>, right: Piece<'a>) -> Result<Piece<'a>> {
        let text = &*self.arena.alloc_str(&[left.text, right.text].concat());
        let first = tokenize(text).next().filter(|token| token.text == text);
        if first.is_none() {
            self.doubt(left, "`##` that gives more than one token");
        }
        let kind = first.map_or(TokenKind::Stray, |token| token.kind);
        if kind == TokenKind::UnclosedComment || text.contains("//") {
            return Err(left.error(ErrorKind::Unsupported, "`##` that starts a comment"));
        }
        Ok(Piece { text, kind, spent: false, ..left })
    }
}
