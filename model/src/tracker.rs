//! Where a tool's bugs are reported, and in what form.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tracker {
    pub address: &'static str,
    pub template: IssueTemplate,
}

/// The headings of an issue in their order, each with what belongs under it.
pub type IssueTemplate = &'static [(&'static str, &'static [IssuePart])];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IssuePart {
    Description,
    Versions,
    Reproducer,
    Expected,
    Actual,
    Workaround,
    Environment,
}

impl Tracker {
    /// DXC's template, which also serves for a tool that has none.
    pub const USUAL_TEMPLATE: IssueTemplate = &[
        ("Description", &[IssuePart::Description, IssuePart::Expected, IssuePart::Versions]),
        ("Steps to Reproduce", &[IssuePart::Reproducer]),
        ("Actual Behavior", &[IssuePart::Actual]),
        ("Workaround", &[IssuePart::Workaround]),
        ("Environment", &[IssuePart::Environment]),
    ];

    pub const fn at(address: &'static str) -> Self {
        Self { address, template: Self::USUAL_TEMPLATE }
    }
}
