//! Where an instruction stands in the listing of its code.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    /// The code is its own listing, and the instruction is on this line, counted from 0.
    DxilLine(usize),
    /// So many instructions come before it, not counting declarations.
    Dxbc(usize),
    /// So many instructions come before it, from the first `OpFunction` on and not counting `OpLine`.
    Spirv(usize),
}

impl Position {
    /// Its line, counted from 0, in what DXC, FXC or `spirv-dis` prints for the code.
    pub fn line_in(self, listing: &str) -> Option<usize> {
        let lines = listing.lines().map(str::trim).enumerate();
        let is_remark = |line: &str| line.is_empty() || line.starts_with([';', '/', '#']);
        let found = match self {
            Self::DxilLine(line) => lines.clone().nth(line),
            Self::Dxbc(before) => {
                // The first line is the profile, and the rows of a constant table start with a brace.
                let code = lines.filter(|(_, line)| !is_remark(line)).skip(1);
                code.filter(|(_, line)| !line.starts_with("dcl_") && !line.starts_with('{')).nth(before)
            }
            Self::Spirv(before) => {
                let code = lines.skip_while(|(_, line)| !line.contains(" = OpFunction "));
                let is_source_mark = |line: &str| line.starts_with("OpLine ") || line == "OpNoLine";
                code.filter(|(_, line)| !is_remark(line) && !is_source_mark(line)).nth(before)
            }
        };
        found.map(|(number, _)| number)
    }
}
