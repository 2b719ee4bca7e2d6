//! The catalogue holds together. `cli/tests/end_to_end/catalogue.rs` holds it to the compilers.
#![cfg(test)]

use std::collections::BTreeSet;
use std::path::Path;

use hlslsmith_corpus::{Catalogue, list_suite};
use triggers::Outline;

#[test]
fn each_case_that_fails_somewhere_is_in_one_entry() {
    let catalogue = Catalogue::shipped().unwrap();
    let names: Vec<&String> =
        catalogue.entries().flat_map(|entry| &entry.cases).map(|case| &case.name).collect();
    for case in list_suite(&Path::new(env!("CARGO_MANIFEST_DIR")).join("cases")).unwrap() {
        let fails =
            case.rows.iter().flat_map(|row| &row.versions).any(|(_, expected)| expected.outcome.is_fault());
        let name = case.path.file_stem().unwrap().to_str().unwrap();
        assert!(!fails || names.iter().any(|listed| *listed == name), "{name}");
    }
    let ids: BTreeSet<_> = catalogue.entries().map(|entry| entry.id()).collect();
    assert_eq!(ids.len(), catalogue.entries().count());
}

#[test]
fn each_entry_can_be_recognised_in_its_own_case() {
    let mut unrecognised = Vec::new();
    for entry in Catalogue::shipped().unwrap().entries() {
        let outline = Outline::of(&entry.cases[0].read().unwrap()).unwrap();
        let mut triggers = entry.triggers.iter().chain(&entry.signs).peekable();
        let has_triggers = triggers.peek().is_some();
        // What a campaign has met, it must be able to explain.
        let is_known_by_message = entry.assertion.is_some() || !entry.cases[0].is_found;
        if !triggers.any(|trigger| trigger.occurs_in(&outline)) && (has_triggers || !is_known_by_message) {
            unrecognised.push(&entry.name);
        }
        assert!(entry.shows_in_a_release() || entry.assertion.is_some(), "{}", entry.name);
    }
    assert_eq!(unrecognised, [""; 0]);
}

#[test]
fn no_wrong_result_is_known_by_a_single_word() {
    // A wrong result has no message, so such an entry would take each one that needs, say, a switch.
    for entry in Catalogue::shipped().unwrap().entries() {
        let is_one_word = |sign: &triggers::Trigger| sign.to_string().chars().all(char::is_alphabetic);
        assert!(
            !entry.shows_as(model::Outcome::WrongCode) || !entry.signs.iter().any(is_one_word),
            "{}",
            entry.name
        );
    }
}

#[test]
fn an_id_does_not_change_between_releases() {
    assert_eq!(model::FindingId::of_catalogued("fxc-default-only-switch").as_str(), "dc0adc12c8");
}
