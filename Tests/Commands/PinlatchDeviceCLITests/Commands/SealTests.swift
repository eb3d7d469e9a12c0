import Foundation
import PinlatchTestSupport
import Testing

@Suite(.enabled(if: Program.openssl.isUsable))
struct SealTests {
    private static let message: Data = .init((0..<100_000).map { UInt8(truncatingIfNeeded: $0) })

    @Test(arguments: [("EC -pkeyopt ec_paramgen_curve:P-256", 65), ("X25519", 32)])
    func onlyTheRightKeyInfoAndSenderOpenAMessage(algorithm: String, keySize: Int) async throws {
        let bench = try DeviceBench()
        for name in ["a", "b"] {
            try await bench.openssl("genpkey -algorithm \(algorithm) -out \(name).key")
            try await bench.openssl("pkey -in \(name).key -pubout -out \(name).pub")
        }
        let base: Data = try await bench.output("seal --to a.pub --info x", input: Self.message)
        let auth: Data = try await bench.output("seal --to a.pub --key b.key", input: Self.message)
        #expect(base.count == keySize + Self.message.count + 16)
        #expect(try await bench.output("open --key a.key --info x", input: base) == Self.message)
        #expect(try await bench.output("open --key a.key --from b.pub", input: auth) == Self.message)
        let refused: [(String, Data)] = [
            ("--key a.key", base), ("--key b.key --info x", base), ("--key a.key --info x", base.dropLast()),
            ("--key a.key --info x --from b.pub", base), ("--key a.key --from a.pub", auth), ("--key a.key", Data()),
        ]
        for (options, input) in refused {
            try await bench.expectFailure("open \(options)", input: input, status: 1, saying: "(cannot-open)")
        }
    }

    @Test(.enabled(if: Program.named("script").isUsable))
    func aTerminalGetsNoCiphertextAndNoControlCharacters() async throws {
        let bench = try DeviceBench()
        try await bench.output("key create --software --out a.key", into: "a.pub")
        try await bench.output("seal --to a.pub", input: Data("a\u{1B}[2Jb".utf8), into: "sealed")
        // Through a shell, since `script` would wait for the other child that a test's program starts with.
        let shown: Data = try await Program.named("sh").output(
            [
                "-c",
                "script -qec '\"$T\" open --key a.key --software <sealed; \"$T\" seal --to a.pub <sealed' /dev/null; echo =$?",
            ],
            environment: ["T": DeviceBench.binary.path, "SHELL": "/bin/sh"], in: bench.folder.url)
        let text = String(decoding: shown, as: UTF8.self)
        #expect(text.contains("a\\u{1b}[2Jb") && text.contains("to a file or a pipe") && text.hasSuffix("=2\n"))
    }

    @Test func aPassphraseWithNoKeyIsNotTakenToProtectTheMessage() async throws {
        let bench = try DeviceBench()
        try await bench.output("key create --software --out a.key", into: "a.pub")
        try await bench.expectFailure("seal --to a.pub --passphrase-file a.pub", status: 2, saying: "both or neither")
    }
}
