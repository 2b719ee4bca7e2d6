//! No report, draft or page passes on characters that steer a terminal or break XML.
#![cfg(test)]

use corpus::{Example, KnownFaults, Store, StoreError};
use hlslsmith_dashboard::Site;
use model::{CampaignSummary, Case, Decision, Flags, Includes, JobResult, Outcome, Stage};
use reports::{Draft, Overview};

const UNPRINTABLE: [char; 8] =
    ['\0', '\x1b', '\r', '\u{9b}', '\u{fffe}', '\u{ffff}', '\u{1fffe}', '\u{202e}'];

#[tokio::test]
async fn every_document_shows_hostile_words_as_text() {
    let words = format!("größe{}end", String::from_iter(UNPRINTABLE));
    let folder = tempfile::tempdir().unwrap();
    let store = Store::create(&folder.path().join("a.db")).await.unwrap();
    let summary = CampaignSummary { adapter: Some(words.clone()), ..Default::default() };
    let campaign = store.start_campaign(&summary, &[]).await.unwrap().id;
    let includes = Includes::of(&[("a.h", &words)]).unwrap();
    let case = Case { includes, ..Case::bare(format!("// {words}\n"), Flags::compute(5, 0)) };
    let mut result =
        JobResult::new("fxc@10.0".parse().unwrap(), Outcome::Crash, Some(Stage::Fxc), words.clone());
    result.evidence.push(words.clone());
    result.commands.push(words.clone());
    let (id, _) = store
        .record(
            campaign,
            0,
            Example { name: &model::FaultName::of(&result, &words), case: &case, result: &result },
        )
        .await
        .unwrap();
    // Earlier releases stored any text as a link.
    let stored =
        serde_json::json!({ "status": "reported", "link": words, "reason": words, "pipeline": null });
    store.decide(&id, &serde_json::from_value::<Decision>(stored).unwrap()).await.unwrap();

    let overview = Overview::of(&store, KnownFaults::default()).await.unwrap();
    let findings = store.findings().await.unwrap();
    let options = reports::ReproducingOptions { database: Some(words.clone()), ..Default::default() };
    let draft = Draft::new(&findings[0], None, &words, None);
    assert_eq!(draft.files[0].1, case.source, "the shader itself stays exact");
    let mut documents = vec![
        reports::markdown(&overview, &findings, &options),
        reports::summary(&overview),
        reports::junit(&overview, &options).unwrap(),
        draft.text(),
        draft.title,
        draft.body,
    ];
    let site = Site {
        store,
        known: KnownFaults::default(),
        options: reports::ReproducingOptions { database: Some(words.clone()), ..Default::default() },
        host: words.clone(),
        tracker: |_| Some(model::Tracker::at("https://example.org/issues")),
    };
    let keep = |name: &str, text: &str| {
        if name.ends_with(".html") && !["constructs.html", "runs.html"].contains(&name) {
            documents.push(text.into());
        }
        Ok::<_, StoreError>(())
    };
    site.export(keep).await.unwrap();

    assert_eq!(documents.len(), 12);
    assert!(documents[10].contains("https://example.org/issues"), "a finding's page links to its tracker");
    let shown = format!("größe{}end", "\u{fffd}".repeat(UNPRINTABLE.len()));
    for document in documents {
        // Markdown turns a line end in a title into a space.
        let is_shown = document.replace("\u{fffd} \u{fffd}", "\u{fffd}\u{fffd}\u{fffd}").contains(&shown);
        assert!(is_shown && !document.contains(UNPRINTABLE), "{document:?}");
    }
}
