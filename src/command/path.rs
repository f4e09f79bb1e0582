//! The names of files and programs, in the paths that a command line gives for them.

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// `node_modules/.bin/Jest.cmd`, `jest@29` and `${JEST}` are all `jest`.
pub fn program_name(path: &str) -> String {
    if path.bytes().all(|byte| byte.is_ascii_lowercase()) {
        return path.to_owned();
    }
    let file = path.rsplit(['/', '\\']).next().unwrap_or_default();
    let mut name = file.split('@').next().unwrap_or_default().to_ascii_lowercase();
    if let Some(variable) = name.strip_prefix('$') {
        let variable = variable.trim_matches(['{', '}', ' ']);
        let variable = variable.rsplit(['.', '-']).next().unwrap_or_default();
        let suffixes = ["_bin", "_cmd", "_exe", "_path", "_binary", "_executable", "_command"];
        let tool = suffixes.iter().find_map(|suffix| variable.strip_suffix(suffix));
        name = tool.unwrap_or(variable).replace('_', "-");
    }
    for suffix in [".exe", ".cmd", ".bat", ".phar"] {
        name.truncate(name.strip_suffix(suffix).unwrap_or(&name).len());
    }
    match name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.' || c == '-') {
        base @ ("python" | "pypy" | "pytest" | "clang-format" | "clang-tidy") => base.to_owned(),
        _ => name,
    }
}
