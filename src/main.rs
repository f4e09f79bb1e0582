fn main() -> std::process::ExitCode {
    truegreen::main()
}
