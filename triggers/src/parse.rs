//! Reads the notation of triggers.

use std::str::FromStr;

use winnow::ascii::{multispace0, multispace1};
use winnow::combinator::{alt, delimited, preceded, separated};
use winnow::token::{take_till, take_while};
use winnow::{ModalResult, Parser};

use crate::trigger::{Term, Trigger};

#[derive(Debug, thiserror::Error)]
#[error("the trigger `{text}` has an unknown word or a stray character at `{rest}`")]
pub struct BadTrigger {
    text: String,
    rest: String,
}

impl FromStr for Trigger {
    type Err = BadTrigger;

    fn from_str(text: &str) -> Result<Self, BadTrigger> {
        match all.parse(text) {
            Ok(term) => Ok(Self(term)),
            Err(error) => Err(BadTrigger { text: text.into(), rest: text[error.offset()..].into() }),
        }
    }
}

impl TryFrom<String> for Trigger {
    type Error = BadTrigger;

    fn try_from(text: String) -> Result<Self, BadTrigger> {
        text.parse()
    }
}

fn joined(mut terms: Vec<Term>, join: fn(Vec<Term>) -> Term) -> Term {
    if terms.len() == 1 { terms.remove(0) } else { join(terms) }
}

fn all(input: &mut &str) -> ModalResult<Term> {
    let terms = delimited(multispace0, separated(1.., any, multispace1), multispace0).parse_next(input)?;
    Ok(joined(terms, Term::All))
}

fn any(input: &mut &str) -> ModalResult<Term> {
    Ok(joined(separated(1.., single, '|').parse_next(input)?, Term::Any))
}

fn single(input: &mut &str) -> ModalResult<Term> {
    alt((
        preceded('!', single).map(|term| Term::Not(term.into())),
        delimited('\'', take_till(1.., '\''), '\'').map(|text: &str| Term::Quoted(text.into())),
        bracketed,
        (word.parse_to(), bracketed).map(|(relation, term)| Term::related(relation, term)),
        word.parse_to().map(Term::Word),
    ))
    .parse_next(input)
}

fn bracketed(input: &mut &str) -> ModalResult<Term> {
    delimited('(', all, ')').parse_next(input)
}

fn word<'a>(input: &mut &'a str) -> ModalResult<&'a str> {
    take_while(1.., ('a'..='z', '0'..='9', '-', '_')).parse_next(input)
}
