#![cfg(test)]

use hlslsmith_corpus::{Example, Store, StoreError};
use model::{CampaignSummary, Case, Decision, Flags, JobResult, Outcome, Outputs, Stage, Status};

fn case(source: &str) -> Case {
    Case {
        expected: Some(Outputs::from([("o".into(), vec![1])])),
        includes: model::Includes::of(&[("a.h", "int a;\n")]).unwrap(),
        ..Case::bare(source, Flags::compute(5, 0))
    }
}

async fn merge(into: &Store, from: &std::path::Path) {
    let scratch = tempfile::tempdir().unwrap();
    into.merge(&Store::gather(&[from.into()], scratch.path()).await.unwrap()).await.unwrap();
}

fn result() -> JobResult {
    let result =
        JobResult::new("fxc@10.0".parse().unwrap(), Outcome::WrongCode, Some(Stage::Fxc), "differs".into());
    JobResult { actual: Some(Outputs::from([("o".into(), vec![2])])), ..result }
}

#[tokio::test]
async fn occurrences_gather_under_findings_and_survive_reopening() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("new folder/a?b.db");
    let (store, result) = (Store::create(&path).await.unwrap(), result());
    let first = store
        .start_campaign(&CampaignSummary::default(), &[("fxc@10.0".into(), "here".into())])
        .await
        .unwrap()
        .id;
    let (large, hostile) = (case("a large program"), case("'); DROP TABLE cases; --"));
    let (provisional, one) = store
        .record(
            first,
            0,
            Example { name: &model::FaultName::of(&result, "waiting"), case: &large, result: &result },
        )
        .await
        .unwrap();
    let (same, two) = store
        .record(
            first,
            1,
            Example { name: &model::FaultName::of(&result, "waiting"), case: &hostile, result: &result },
        )
        .await
        .unwrap();
    assert_eq!(provisional, same);
    assert_eq!(store.finding_once_reduced(&large, &result).await.unwrap(), None);

    let reduced = store
        .improve(
            one.unwrap(),
            Example {
                name: &model::FaultName::of(&result, "named"),
                case: &case("smaller"),
                result: &result,
            },
            true,
        )
        .await
        .unwrap();
    assert_eq!(store.finding(provisional.as_str()).await.unwrap().0.case, hostile);
    store
        .improve(
            two.unwrap(),
            Example { name: &model::FaultName::of(&result, "named"), case: &case("tiny"), result: &result },
            false,
        )
        .await
        .unwrap();
    assert!(matches!(store.finding(provisional.as_str()).await, Err(StoreError::NoSuchFinding(_))));
    assert_eq!(
        store.finding_once_reduced(&large, &result).await.unwrap(),
        Some(model::FaultName::of(&result, "named").id)
    );

    let store = Store::open(&path).await.unwrap();
    let (finding, _) = store.finding(&reduced.as_str()[..4]).await.unwrap();
    assert_eq!(
        (finding.count, finding.reduced, &finding.case, &finding.result),
        (2, true, &case("smaller"), &result)
    );

    let second = store.start_campaign(&CampaignSummary::default(), &[]).await.unwrap().id;
    for program in (0..100).chain(0..100) {
        store
            .record(
                second,
                program,
                Example { name: &model::FaultName::of(&result, "named"), case: &large, result: &result },
            )
            .await
            .unwrap();
    }
    let kept = store.occurrences([&reduced], u32::MAX).await.unwrap().len();
    assert_eq!(
        (store.headlines().await.unwrap()[0].count, kept),
        (102, 21),
        "a repeat is dropped, and most cases are"
    );
}

#[tokio::test]
async fn merging_keeps_the_better_case_and_the_later_decision_in_either_order() {
    let (folder, result) = (tempfile::tempdir().unwrap(), result());
    let [night, one, other] = ["night", "one", "other"].map(|name| folder.path().join(name));
    let store = Store::create(&night).await.unwrap();
    let campaign = store.start_campaign(&CampaignSummary::default(), &[]).await.unwrap().id;
    let record = async |title| {
        store
            .record(
                campaign,
                0,
                Example {
                    name: &model::FaultName::of(&result, title),
                    case: &case("large"),
                    result: &result,
                },
            )
            .await
            .unwrap()
    };
    let ((_, waiting), (a, _), (b, _)) = (record("waiting").await, record("a").await, record("b").await);
    let [first, second] =
        [&one, &other].map(|path| std::fs::copy(&night, path).map(|_| Store::open(path)).unwrap());
    let (first, second) = (first.await.unwrap(), second.await.unwrap());
    let named = first
        .improve(
            waiting.unwrap(),
            Example { name: &model::FaultName::of(&result, "named"), case: &case("tiny"), result: &result },
            true,
        )
        .await
        .unwrap();
    let decide = async |store: &Store, status| {
        store.decide(&named, &Decision::by_hand(status, None, None).unwrap()).await.unwrap()
    };
    decide(&first, Status::Confirmed).await;
    first.merge_findings(&a, &b).await.unwrap();
    second.merge_findings(&b, &a).await.unwrap();
    std::thread::sleep(std::time::Duration::from_millis(5));
    decide(&second, Status::Fixed).await;

    for (into, from) in [(&store, &other), (&store, &one), (&first, &other), (&first, &night)] {
        merge(into, from).await;
    }
    let findings = store.findings().await.unwrap();
    assert_eq!(findings, first.findings().await.unwrap());
    let facts: Vec<_> = findings
        .iter()
        .map(|finding| (&finding.id, finding.count, finding.status, finding.case.source.as_str()))
        .collect();
    assert_eq!(facts, [((&a).min(&b), 2, Status::New, "large"), (&named, 1, Status::Fixed, "tiny")]);
}

#[tokio::test]
async fn a_file_that_is_not_ours_is_refused_untouched() {
    let folder = tempfile::tempdir().unwrap();
    let [missing, text, foreign, newer] =
        ["missing", "text", "foreign", "newer"].map(|name| folder.path().join(name));
    assert!(matches!(Store::open(&missing).await, Err(StoreError::Missing(_))) && !missing.exists());

    std::fs::write(&text, "notes that are long enough to pass for a database's header").unwrap();
    Store::create(&newer).await.unwrap();
    for (path, statement) in [
        (&foreign, "CREATE TABLE recipes (name)"),
        (&newer, "INSERT INTO _sqlx_migrations VALUES (999, 'later', 0, 1, x'00', 0)"),
    ] {
        let pool = sqlx::SqlitePool::connect_with(
            sqlx::sqlite::SqliteConnectOptions::new().filename(path).create_if_missing(true),
        )
        .await
        .unwrap();
        sqlx::query(statement).execute(&pool).await.unwrap();
    }
    for (path, cause) in
        [(&text, "not a database"), (&foreign, "another program"), (&newer, "a newer hlslsmith")]
    {
        let before = std::fs::read(path).unwrap();
        let error = Store::create(path).await.err().unwrap().to_string();
        assert!(error.contains(cause), "{error}");
        assert_eq!(std::fs::read(path).unwrap(), before);
    }
}

#[tokio::test]
async fn only_a_certain_and_shorter_case_is_better() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::create(&folder.path().join("a.db")).await.unwrap();
    let campaign = store.start_campaign(&CampaignSummary::default(), &[]).await.unwrap().id;
    let ([short, middling, long], sure) = (["a", "bb", "ccc"].map(case), result());
    let unsure = JobResult { uncertain: true, ..result() };
    let name = model::FaultName::of(&self::result(), "t");
    let example = |case, result| Example { name: &name, case, result };
    store.record(campaign, 0, example(&short, &unsure)).await.unwrap();
    assert!(!store.has_better_than(example(&long, &sure)).await.unwrap());
    store.record(campaign, 1, example(&middling, &sure)).await.unwrap();
    assert!(store.has_better_than(example(&long, &sure)).await.unwrap());
    assert!(!store.has_better_than(example(&short, &unsure)).await.unwrap());
    let (_, occurrence) = store.record(campaign, 2, example(&long, &sure)).await.unwrap();
    store.improve(occurrence.unwrap(), example(&long, &sure), true).await.unwrap();
    assert!(
        store.has_better_than(example(&short, &sure)).await.unwrap(),
        "a reduced case wins at any length"
    );
}

#[tokio::test]
async fn counted_occurrences_follow_the_last_case_that_is_split_off() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::create(&folder.path().join("a.db")).await.unwrap();
    let campaign = store.start_campaign(&CampaignSummary::default(), &[]).await.unwrap().id;
    let example =
        Example { name: &model::FaultName::of(&result(), "old"), case: &case("a"), result: &result() };
    let (finding, first) = store.record(campaign, 0, example).await.unwrap();
    store.improve(first.unwrap(), example, true).await.unwrap();
    for program in 1..25 {
        store.record(campaign, program, example).await.unwrap();
    }
    let with_case = store.occurrences([&finding], u32::MAX).await.unwrap();
    for occurrence in &with_case[1..] {
        store.split_off(occurrence.id, "new").await.unwrap();
    }
    assert_eq!(store.headline(&finding).await.unwrap().unwrap().count, 5);
    let new = store.split_off(with_case[0].id, "new").await.unwrap();
    assert_eq!(store.headline(&finding).await.unwrap(), None);
    assert_eq!(store.headline(&new).await.unwrap().unwrap().count, 25);
}

#[tokio::test]
async fn a_run_gives_each_case_of_a_vague_finding_and_one_of_any_other() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::create(&folder.path().join("a.db")).await.unwrap();
    let campaign = store.start_campaign(&CampaignSummary::default(), &[]).await.unwrap();
    for title in ["named", model::NOT_REDUCED] {
        for (program, source) in (0..).zip(["a", "b", "a"]) {
            let example = Example {
                name: &model::FaultName::of(&result(), title),
                case: &case(source),
                result: &result(),
            };
            store.record(campaign.id, program, example).await.unwrap();
        }
    }
    let met = store.cases_met(&[campaign.id], &campaign.started).await.unwrap();
    assert_eq!(met.len(), 3);
    assert_eq!(met.iter().filter(|case| case.is_vague).count(), 2);
}
