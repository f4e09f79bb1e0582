//! The names of the programs that cargo builds a package's tests into.

use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Manifest {
    package: Target,
    lib: Target,
    bin: Vec<Target>,
    test: Vec<Target>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Target {
    name: Option<String>,
    path: Option<String>,
}

impl Manifest {
    pub fn find(read: &dyn Fn(&str) -> Option<String>) -> Option<Self> {
        Some(toml::from_str(&read("Cargo.toml")?).unwrap_or_default())
    }

    /// The program whose root this file of the package is, if it is known to be one.
    pub fn program(&self, path: &str) -> Option<String> {
        let mut others = self.bin.iter().chain(&self.test);
        let stated = others.find(|it| it.path.as_deref() == Some(path));
        let name = match path.trim_end_matches(".rs").split('/').collect::<Vec<_>>()[..] {
            _ if stated.is_some() => stated?.name.as_deref(),
            _ if path == self.lib.path.as_deref().unwrap_or("src/lib.rs") => {
                self.lib.name.as_deref().or(self.package.name.as_deref())
            }
            ["src", "main"] if self.bin.is_empty() => self.package.name.as_deref(),
            ["tests", name] | ["tests", name, "main"] | ["src", "bin", name] => Some(name),
            _ => None,
        };
        name.map(|it| it.replace('-', "_"))
    }
}
