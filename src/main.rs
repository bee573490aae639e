fn main() -> std::process::ExitCode {
    cdsl::cli::main()
}
