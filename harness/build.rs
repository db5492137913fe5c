//! The catalogue and the example are compiled in, and Cargo does not see that through the macro.

fn main() {
    println!("cargo::rerun-if-changed=scenarios");
    println!("cargo::rerun-if-changed=example");
}
