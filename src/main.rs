fn main() -> std::process::ExitCode {
    tallybot::cli::main()
}
