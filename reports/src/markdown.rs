use model::{CampaignSummary, Finding};

use crate::{blame, reproduce_command, wrong_words};

/// `campaigns` gives each one's start and summary. `options` end each reproducing command.
pub fn markdown(findings: &[Finding], campaigns: &[(String, CampaignSummary)], options: &str) -> String {
    let mut sections = vec!["# hlslsmith report\n".to_owned()];
    let row = |finding: &Finding| {
        let link = format!("[{0}](#{0})", finding.id);
        [
            link,
            finding.outcome.to_string(),
            text(&finding.pipeline.to_string()),
            blame(&finding.result),
            finding.count.to_string(),
            text(&finding.title),
        ]
    };
    sections.push(match findings {
        [] => "No findings.\n".into(),
        _ => table(["Finding", "Outcome", "Pipeline", "Stage", "Count", "Title"], findings.iter().map(row)),
    });
    sections.extend(campaigns.iter().map(|(started, summary)| campaign(started, summary)));
    sections.extend(findings.iter().map(|finding| details(finding, options)));
    sections.join("\n")
}

fn campaign(started: &str, summary: &CampaignSummary) -> String {
    let CampaignSummary { seed, programs, seconds, .. } = summary;
    let adapter = text(summary.adapter.as_deref().unwrap_or("no adapter"));
    let rows = summary.pipelines.iter().map(|(name, tally)| {
        let outcomes: Vec<String> =
            tally.outcomes.iter().map(|(outcome, count)| format!("{count} {outcome}")).collect();
        [
            text(&name.to_string()),
            tally.jobs.to_string(),
            format!("{:.1}%", tally.completion()),
            outcomes.join(", "),
        ]
    });
    let table = table(["Pipeline", "Jobs", "Ran to the end", "Outcomes"], rows);
    format!(
        "## Campaign of {}\n\nSeed {seed}: {programs} programs in {seconds:.0} s on {adapter}.\n\n{table}",
        text(started)
    )
}

fn details(finding: &Finding, options: &str) -> String {
    let Finding { id, title, case, result, .. } = finding;
    let mut facts = vec![
        format!("Outcome: {} in {}", finding.outcome, text(&finding.pipeline.to_string())),
        format!("Blamed stage: {}", blame(result)),
    ];
    facts.extend(result.adapter.iter().map(|adapter| format!("Adapter: {}", text(adapter))));
    facts.push(format!(
        "Case: {} lines, {}",
        case.source.lines().count(),
        if finding.reduced { "reduced" } else { "not fully reduced" }
    ));
    facts.extend(result.evidence.iter().map(|line| text(line)));
    let mut parts = vec![
        format!("## {id}\n\n**{}**\n", text(title)),
        facts.iter().map(|fact| format!("- {fact}\n")).collect(),
        fenced("hlsl", &format!("// {}\n{}", case.flags, case.source)),
        fenced("text", &result.detail),
    ];
    let wrong = wrong_words(result);
    if !wrong.is_empty() {
        let rows = wrong.iter().map(|word| {
            [
                text(word.buffer),
                word.position.to_string(),
                format!("{:#x}", word.expected),
                format!("{:#x}", word.actual),
            ]
        });
        parts.push(table(["Buffer", "Word", "Expected", "Actual"], rows));
    }
    parts.push(format!("Reproduce it:\n\n{}", fenced("sh", &reproduce_command(finding, options))));
    parts.join("\n")
}

fn table<const N: usize>(header: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let rows: String = rows.map(|row| format!("| {} |\n", row.join(" | "))).collect();
    format!("| {} |\n{}|\n{rows}", header.join(" | "), "|---".repeat(N))
}

/// Keeps a compiler's or a user's words from being read as markup.
fn text(words: &str) -> String {
    let escape = |c: char| match c {
        '\n' | '\r' => " ".into(),
        '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '|' | '&' | '~' | '#' => format!("\\{c}"),
        _ => c.to_string(),
    };
    words.chars().map(escape).collect()
}

/// The fence is longer than any run of backticks inside.
fn fenced(language: &str, content: &str) -> String {
    let fence = "`".repeat(content.split(|c| c != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}\n", content.trim_end())
}

#[cfg(test)]
mod tests {
    use model::{Case, FindingId, Flags, JobResult, Outcome, Outputs, PipelineKind, Stage, Status};

    use super::*;

    #[test]
    fn hostile_text_stays_text() {
        let outputs = |word| Some(Outputs::from([("out|put".into(), vec![7, word])]));
        let result =
            JobResult::new(PipelineKind::Fxc.into(), Outcome::WrongCode, Some(Stage::Fxc), "differs".into());
        let finding = Finding {
            id: FindingId("abc".into()),
            outcome: Outcome::WrongCode,
            title: "a | b <script>\n# c".into(),
            pipeline: PipelineKind::Fxc.into(),
            stage: Stage::Fxc,
            count: 2,
            status: Status::New,
            reduced: true,
            case: Case {
                source: "/*\n```\n*/\n".into(),
                flags: Flags::compute(5, 0),
                inputs: None,
                expected: None,
            },
            result: JobResult { expected: outputs(1), actual: outputs(2), ..result },
        };
        let report = markdown(&[finding], &[], " --db x.db");
        assert!(report.contains("| 2 | a \\| b \\<script\\> \\# c |\n"), "{report}");
        assert!(report.contains("````hlsl\n// -T cs_5_0 -E main\n/*\n```\n*/\n````\n"), "{report}");
        assert!(report.contains("| out\\|put | 1 | 0x1 | 0x2 |\n"), "{report}");
        assert!(report.ends_with("```sh\nhlslsmith run abc --on fxc --db x.db\n```\n"), "{report}");
    }
}
