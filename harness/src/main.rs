//! The `fluxquake` program.

fn main() -> std::process::ExitCode {
    fluxquake::main()
}
