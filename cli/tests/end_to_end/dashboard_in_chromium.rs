//! The dashboard as a person uses it in the morning.

use serde_json::json;

use crate::browser::Browser;
use crate::dashboard::Server;
use crate::support::{Sandbox, findings, ids, with_crashing_stage};

const VISIBLE_IDS: &str = "$$('tbody tr:not([hidden])').map((row) => row.cells[0].innerText)";

/// Findings `bang` and `boom` of a crashing stage, of which `boom` was met twice.
fn with_two_findings() -> (Sandbox, String, String) {
    let sandbox = with_crashing_stage();
    let [bang, boom] = ids(&sandbox.run("fuzz mine --runs 3 --json").exits(1).json()).try_into().unwrap();
    sandbox.run("fuzz mine/boom.hlsl --runs 1");
    (sandbox, bang, boom)
}

#[test]
#[cfg_attr(feature = "without-chromium", ignore = "needs Chromium")]
fn the_overview_leads_with_regressions_and_a_short_run_does_not_hide_the_night() {
    let sandbox = Sandbox::new();
    let campaign =
        |arguments: &str| sandbox.run(&format!("fuzz {arguments} --no-catalogue --checks none --json"));
    let cases = "cases/known/templated-load-lone-matrix-member.test cases/found/dxil-frac-folded.test";
    campaign(&format!("{cases} --on dxc-dxil@1.9.2602 --runs 2")).exits(1);
    campaign("cases/found/fxc-round-halfway-folded.test --on fxc --runs 1 --no-reduce").exits(1);
    campaign("--on builtin --runs 1").exits(0);
    let server = Server::start(&sandbox);
    let mut browser = Browser::start(&sandbox);
    browser.open(&server.address(""));
    let headings = browser.evaluate("$$('section h2').map((heading) => heading.innerText)");
    assert_eq!(headings, json!(["Regressions", "New findings", "What was tested", "Unexplained"]));
    assert_eq!(
        browser.evaluate("$$('#recent .status').map((one) => one.innerText)"),
        json!(["passed", "failed: 1", "failed: 2"])
    );
    assert_eq!(browser.evaluate(VISIBLE_IDS.replace("tbody", ".findings tbody").as_str()), json!([]));

    browser.leave_by("$$('#recent a')[1].click()");
    assert!(
        browser.text("#unexplained").contains("not reduced yet") && browser.text("#new").contains("None.")
    );
    browser.open(&server.address("runs.html"));
    browser.leave_by("$$('td a').at(-1).click()");
    assert!(browser.text("#regressions").contains("passes on dxc-dxil@1.8.2407"), "{}", browser.text("main"));
    assert!(
        browser.text("#new").contains("gives a wrong result in DXIL")
            && browser.text("#tested").contains("dxc-dxil@1.9.2602"),
        "{}",
        browser.text("main")
    );

    // The regression's page has the diff of the two builds, and its bisection fills the table of versions.
    browser.leave_by("$('#regressions a').click()");
    assert!(
        browser.text("pre.diff").contains("which passes")
            && browser.text(".listing").contains("define void @main")
    );
    let id = browser.text("#facts code");
    let row = format!("$$('tr').find((row) => row.querySelector('a[href*=\"{id}\"]')).innerText");
    browser.open(&server.address("versions.html"));
    assert!(!browser.evaluate(&row).as_str().unwrap().contains("Last good"));
    sandbox.run(&format!("bisect {id}")).exits(0);
    browser.leave_by("location.reload()");
    let bisected = browser.evaluate(&row);
    assert!(
        bisected.as_str().unwrap().contains("Last good: 1.8.2407")
            && bisected.as_str().unwrap().contains("\tok\t"),
        "{bisected}"
    );
}

#[test]
#[cfg_attr(feature = "without-chromium", ignore = "needs Chromium")]
fn each_occurrence_shows_its_shader_its_inputs_and_its_values_in_their_types() {
    let sandbox = Sandbox::new();
    // The bits of the matrix's elements are those of the float -5.5.
    for (name, number) in [("a", 0), ("b", 1)] {
        let shader = format!(
            "// -T cs_6_0\nRWStructuredBuffer<uint2x2> cells : register(u0); RWStructuredBuffer<float> reals : register(u1);\n\
             cbuffer Constants : register(b2) {{ float scale; }};\n[numthreads(1, 1, 1)] void main() {{\n\
             uint4 v = 0xc0b00000u; v.xz[0] = {number}u;\ncells[0] = v.x; reals[0] = scale + (v.x & 0x200000u);\n}}\n"
        );
        sandbox.write(&format!("{name}.hlsl"), &shader);
    }
    let json =
        sandbox.run("fuzz a.hlsl b.hlsl --on dxc-dxil --no-reduce --checks none --runs 2 --json").json();
    let [finding] = findings(&json) else { panic!("{json:#}") };
    sandbox.run("report --format html --out site").exits(0);
    let mut browser = Browser::start(&sandbox);
    let page =
        format!("file://{}/finding-{}.html", sandbox.path("site").display(), finding["id"].as_str().unwrap());
    let mut shaders = Vec::new();
    for occurrence in 0..2 {
        browser.open(&page);
        browser.leave_by(&format!("$$('#occurrences a')[{occurrence}].click()"));
        shaders.push(browser.text(".source code"));
        let values =
            browser.evaluate("$$('table.values').map((table) => table.tBodies[0].rows[0].innerText).join()");
        let values = values.as_str().unwrap();
        assert!(
            values.contains("uint") && values.contains("3232759808") && !values.contains("-5.5"),
            "{values}"
        );
        assert!(values.contains("float") && values.contains(".0 "), "{values}");
        let inputs = browser.text("#inputs");
        assert!(inputs.contains("Constants") && inputs.contains("byte 0: "), "{inputs}");
    }
    assert_ne!(shaders[0], shaders[1]);
}

#[test]
#[cfg_attr(feature = "without-chromium", ignore = "needs Chromium")]
fn the_filter_and_the_order_live_in_the_address_both_served_and_as_files() {
    let (sandbox, bang, boom) = with_two_findings();
    sandbox.run(&format!("findings triage {bang} --status confirmed")).exits(0);
    sandbox.run("report --format html --out site").exits(0);
    let server = Server::start(&sandbox);
    let mut browser = Browser::start(&sandbox);
    let enter = |field: &str, value: &str| {
        format!(
            "const field = $('[name={field}]'); field.value = {value:?}; field.dispatchEvent(new Event('input', {{ bubbles: true }}))"
        )
    };
    for list in
        [server.address("findings.html"), format!("file://{}/findings.html", sandbox.path("site").display())]
    {
        browser.open(&list);
        assert_eq!(
            browser.evaluate("[$$('th')[3].innerText, $('tbody tr').cells[3].innerText]"),
            json!(["At fault", "fragile"])
        );
        browser.evaluate("$('[data-column=count] button').click()");
        assert_eq!(browser.evaluate(VISIBLE_IDS), json!([boom, bang]));
        browser.evaluate(&enter("status", "confirmed"));
        browser.leave_by("location.reload()");
        assert_eq!(
            browser.evaluate("[location.search, $('[name=status]').value]"),
            json!(["?sort=-count&status=confirmed", "confirmed"])
        );
        browser.leave_by("$('tbody tr:not([hidden]) a').click()");
        browser.evaluate("history.back()");
        browser.wait_for(&format!(
            "$('output')?.innerText == '1 of 2 findings' && {VISIBLE_IDS}[0] == '{bang}'"
        ));
        browser.evaluate("history.back()");
        browser
            .wait_for(&format!("$('[name=status]').value == '' && {VISIBLE_IDS}.join() == '{boom},{bang}'"));
        for (words, count) in [("CRASH", 2), ("crash boom", 1), ("wrong-code", 0)] {
            browser.evaluate(&enter("q", words));
            assert_eq!(browser.text("output"), format!("{count} of 2 findings"));
        }
    }
    browser.open(&server.address("findings.html"));
    assert_eq!(browser.evaluate(VISIBLE_IDS), json!([bang, boom]));
    sandbox.run(&format!("findings triage {bang} --status ignored --reason old")).exits(0);
    browser.leave_by("location.reload()");
    assert_eq!(browser.evaluate(VISIBLE_IDS), json!([boom, bang]));
    sandbox.run(&format!("findings merge {bang} {boom}")).exits(0);
    browser.open(&server.address(&format!("findings.html?q={boom}")));
    assert_eq!(browser.evaluate(VISIBLE_IDS), json!([bang]));
}

#[test]
#[cfg_attr(feature = "without-chromium", ignore = "needs Chromium")]
fn a_refused_form_comes_back_and_a_merge_is_previewed_and_remembered() {
    let (sandbox, bang, boom) = with_two_findings();
    let server = Server::start(&sandbox);
    let mut browser = Browser::start(&sandbox);
    let status = |id: &str| sandbox.run(&format!("findings show {id} --json")).json()["status"].take();
    let decide = |status: &str, link: &str| {
        format!(
            "const form = $('#decide'); form.status.value = '{status}'; form.link.value = '{link}'; form.reason.value = 'a <b>'; form.requestSubmit()"
        )
    };
    let page = server.address(&format!("finding-{boom}.html"));
    browser.open(&page);
    browser.leave_by(&decide("reported", "bug 7"));
    assert!(browser.text("[role=alert]").contains("`bug 7` is not a link"));
    assert_eq!(
        browser.evaluate("[...new FormData($('#decide')).values()]"),
        json!(["reported", "bug 7", "a <b>"])
    );
    assert_eq!(status(&boom), "new");
    browser.leave_by(&decide("reported", "https://example.org/7"));

    browser.leave_by("$('#merge').into.value = 'fffff'; $('#merge').requestSubmit()");
    assert!(
        browser.text("[role=alert]").contains("fffff")
            && browser.evaluate("$('#merge').into.value") == "fffff"
    );
    browser.leave_by(&format!("$('#merge').into.value = '{}'; $('#merge').requestSubmit()", &bang[..6]));
    let preview = browser.text("main");
    assert!(
        preview.contains("3 occurrences") && preview.contains("Its report will be https://example.org/7"),
        "{preview}"
    );
    assert_eq!(ids(&sandbox.run("findings list --json").json()).len(), 2);
    browser.leave_by("$('#confirm button').click()");
    assert_eq!(browser.evaluate("$('#facts a').href"), "https://example.org/7");
    assert!(browser.text("#history").contains(&format!("{boom} was merged into it")));

    // This page was opened before somebody else made the merge.
    browser.leave_by("$('[name=split]').click()");
    assert!(browser.text("#history").contains(&format!("{boom} was split off")));
    browser.open(&page);
    sandbox.run(&format!("findings merge {bang} {boom}")).exits(0);
    browser.leave_by(&decide("ignored", ""));
    assert!(browser.text("[role=alert]").contains(&format!("{boom} has since been merged into {bang}")));
    assert_eq!(status(&bang), "new");
}

#[test]
#[cfg_attr(feature = "without-chromium", ignore = "needs Chromium")]
fn an_export_fits_a_narrow_window_leaves_no_stale_page_and_leads_merged_ids_on() {
    let sandbox = crate::released::with_release("16d1395");
    let pages = || -> Vec<String> {
        let names = std::fs::read_dir(sandbox.path("site"))
            .unwrap()
            .map(|entry| entry.unwrap().file_name().into_string().unwrap());
        names.filter(|name| name.ends_with(".html")).collect()
    };
    sandbox
        .run("fuzz cases/found/dxil-frac-folded.test --on dxc-dxil --checks none --runs 1 --db other.db")
        .exits(0);
    sandbox.run("report --format html --out site --db other.db").exits(0);
    let stale: Vec<String> = pages().into_iter().filter(|name| name.contains('-')).collect();
    let mut browser = Browser::start(&sandbox);
    let address = |name: &str| format!("file://{}/{name}", sandbox.path("site").display());
    browser.resize(360);
    let check_width = |browser: &mut Browser, name: &str| {
        browser.open(&address(name));
        let is_narrow = "$$('details').forEach((one) => one.open = true); document.documentElement.scrollWidth <= innerWidth";
        assert_eq!(browser.evaluate(is_narrow), true, "{name}");
    };
    for name in pages() {
        check_width(&mut browser, &name);
    }

    let all = ids(&sandbox.run("findings list --json").json());
    sandbox.run(&format!("findings merge {} {}", all[0], all[1])).exits(0);
    sandbox.write("site/finding-notes.html", "A page of the user's own.");
    sandbox.run("report --format html --out site").exits(0);
    assert!(stale.len() >= 3 && !pages().iter().any(|name| stale.contains(name)), "{stale:?}");
    assert!(sandbox.path("site/finding-notes.html").exists());
    for name in ["index.html", "findings.html", "versions.html"] {
        check_width(&mut browser, name);
    }
    browser.open(&address(&format!("finding-{}.html", all[1])));
    browser.wait_for(&format!("location.href.endsWith('finding-{}.html') && $('#facts') != null", all[0]));
}
