//! Names this build by a hash of its sources, so that it can refuse the checkpoints of another.

use std::hash::{DefaultHasher, Hash, Hasher};

fn main() -> std::io::Result<()> {
    let mut hasher = DefaultHasher::new();
    for root in ["src", "Cargo.toml", "Cargo.lock"] {
        let files = walkdir::WalkDir::new(root).sort_by_file_name().into_iter().flatten();
        for file in files.filter(|entry| entry.file_type().is_file()) {
            std::fs::read(file.path())?.hash(&mut hasher);
        }
    }
    std::env::var("TARGET").ok().hash(&mut hasher);
    println!("cargo::rerun-if-changed=src");
    println!("cargo::rerun-if-changed=Cargo.toml");
    println!("cargo::rustc-env=OCCURRA_BUILD={:016x}", hasher.finish());
    Ok(())
}
