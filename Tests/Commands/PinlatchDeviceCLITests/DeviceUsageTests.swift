import Foundation
import PinlatchTestSupport
import Testing

struct DeviceUsageTests {
    @Test(arguments: [
        "doctor", "key create", "key public", "key csr", "seal", "open", "request", "verify-attestation", "demo",
        "enrol", "endorsement", "store keys", "store copy",
    ])
    func everyCommandHasHelpWithAnExample(command: String) async throws {
        let help: Program.Outcome = try await DeviceBench().run("\(command) --help")
        #expect(help.status == 0 && help.output.contains("Example:\n  pinlatch-device \(command)"))
    }

    @Test(arguments: [
        ("key craete", "did you mean create?"), ("key create", "needs --out FILE"),
        ("key create --software --out=", "name is empty"), ("key create --software --out no/a.key", "can't write"),
        ("key create --software --out a.key --passphrase 1234", "did you mean --passphrase-file?"),
        ("key create --software --out a.key --passphrase-file blank", "blank is empty"),
        ("key create --software --out a.key --passphrase-file none", "can't read"),
        ("key create --software --out a.key --passphrase-file /dev/zero", "limit of 1 MiB"),
        ("key public blank --tpm=", "write a TCTI"), ("key public none", "can't read"),
        ("key public blank", "no whole private key"), ("seal --to blank", "found 0 PUBLIC KEY blocks"),
        ("open", "needs --key FILE"),
    ])
    func wrongUsageExitsWithTwoAndSaysWhy(line: String, reason: String) async throws {
        let bench = try DeviceBench()
        try bench.folder.write("blank", "\n")
        try await bench.expectFailure(line, status: 2, saying: reason)
        #expect(!bench.has("a.key"))
    }
}
