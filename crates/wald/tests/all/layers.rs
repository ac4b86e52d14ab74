//! Imports run one way.

use std::path::{Path, PathBuf};

fn sources(path: &Path) -> Vec<PathBuf> {
    match path.read_dir() {
        Ok(entries) => entries.flat_map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) => vec![if path.exists() { path.into() } else { path.with_extension("rs") }],
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

#[test]
fn a_module_imports_only_from_those_below_it() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../wald-core/src");
    let lib = std::fs::read_to_string(root.join("lib.rs")).unwrap();
    // The modules are declared lowest first.
    let layers: Vec<&str> = lib.lines().filter_map(|line| line.strip_prefix("pub mod ")?.strip_suffix(';')).collect();
    // A name is a module's own, or one that the root exports from it.
    let layer_of = |name: &str| {
        let mut exports = lib.split("pub use ").skip(1).map(|export| export.split(';').next().unwrap());
        let exporter = exports.find(|export| words(export).any(|word| word == name)).and_then(|e| words(e).next());
        [Some(name), exporter].into_iter().find_map(|name| layers.iter().position(|layer| Some(*layer) == name))
    };
    for (own, layer) in layers.iter().enumerate() {
        for file in sources(&root.join(layer)) {
            let text = std::fs::read_to_string(&file).unwrap();
            let code: String = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
            for path in code.split("crate::").skip(1) {
                let list = path.strip_prefix('{').map(|list| list.split('}').next().unwrap());
                for name in list.map_or(words(path).take(1).collect::<Vec<_>>(), |list| words(list).collect()) {
                    assert!(layer_of(name).is_none_or(|other| other <= own), "{} uses {name}", file.display());
                }
            }
        }
    }
}
