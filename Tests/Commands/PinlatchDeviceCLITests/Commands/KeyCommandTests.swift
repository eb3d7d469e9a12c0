import Foundation
import PinlatchKeys
import PinlatchTestSupport
import Testing

@Suite(.enabled(if: Program.openssl.isUsable))
struct KeyCommandTests {
    @Test func aSoftwareKeyIsOneThatOpenSSLReadsAndIsNeverOverwritten() async throws {
        let bench = try DeviceBench()
        let printed: Data = try await bench.output("key create --software --out a.key")
        #expect(try await bench.openssl("pkey -in a.key -pubout") == printed)
        try await bench.expectFailure("key create --software --out a.key", status: 2, saying: "never overwritten")
        #expect(try await bench.output("key public a.key") == printed)
    }

    @Test func aMissingTPMIsAnErrorAndLeavesNoKey() async throws {
        let bench = try DeviceBench()
        try await bench.expectFailure("key create --out a.key", status: 3, saying: "(no-tpm)")
        try await bench.expectFailure("key create --out a.key", status: 3, saying: "add --software")
        #expect(!bench.has("a.key"))
    }

    @Test func oneFinalLineEndIsNoPartOfThePassphrase() async throws {
        let bench = try DeviceBench()
        for (name, text) in ["bare": "1234", "unix": "1234\n", "dos": "1234\r\n", "two": "1234\n\n"] {
            try bench.folder.write(name, text)
        }
        try await bench.openssl("genpkey -algorithm X25519 -aes256 -pass pass:1234 -out a.key")
        let expected: Data = try await bench.openssl("pkey -in a.key -passin pass:1234 -pubout")
        for name in ["bare", "unix", "dos"] {
            #expect(try await bench.output("key public a.key --passphrase-file \(name)") == expected)
        }
        try await bench.expectFailure("key public a.key --passphrase-file two", status: 1, saying: "(wrong-pin)")
        try await bench.expectFailure("key public a.key", status: 2, saying: "(needs-pin)")
    }

    @Test func theLibraryLoadsAKeyWithTheFileThatMadeIt() async throws {
        let bench = try DeviceBench()
        let pinFile: URL = try bench.folder.write("pin", "1234\n")
        let printed: Data = try await bench.output("key create --software --out a.key --passphrase-file pin")
        let key = try await DeviceKey(
            contentsOf: bench.folder.url.appending(path: "a.key"), in: .software,
            pin: SecretBytes(passphraseFile: pinFile))
        #expect(Data(key.publicKey.pemRepresentation.utf8) == printed)
    }

    @Test func aTPMThatIsNamedIsNeverIgnored() async throws {
        let bench = try DeviceBench()
        try await bench.output("key create --software --out a.key", into: "a.pub")
        let sealed: Data = try await bench.output("seal --to a.pub")
        for (line, reason) in [
            ("key public a.key", "(wrong-storage)"), ("key csr a.key --subject CN=a", "(wrong-storage)"),
            ("seal --to a.pub --key a.key", "(wrong-storage)"), ("open --key a.key", "(wrong-storage)"),
            ("seal --to a.pub", "needs no TPM"), ("key create --software --out b.key", "not both"),
        ] {
            try await bench.expectFailure("\(line) --tpm=\(bench.tcti)", input: sealed, status: 2, saying: reason)
            try await bench.output(line, input: sealed)
        }
    }

    @Test func aSoftwareKeyIsUsedOnlyWhenAskedFor() async throws {
        let bench = try DeviceBench()
        try await bench.output("key create --software --out a.key", into: "a.pub")
        for line in [
            "key public a.key", "key csr a.key --subject CN=a", "open --key a.key", "seal --to a.pub --key a.key",
            "request https://127.0.0.1:1 --key a.key",
        ] {
            let outcome = try await Program.at(DeviceBench.binary).run(
                line.components(separatedBy: " "), in: bench.folder.url)
            #expect(outcome.status == 2 && outcome.errors.contains("give --software"), "\(line)")
        }
    }

    @Test func aRequestHasTheNamesThatWereGiven() async throws {
        let bench = try DeviceBench()
        try await bench.output("key create --software --out a.key")
        try await bench.output("key csr a.key --subject CN=a,O=b --dns a.test --dns b.test --uri urn:x:1", into: "csr")
        let text = String(
            decoding: try await bench.openssl("req -in csr -noout -text -nameopt RFC2253"), as: UTF8.self)
        #expect(text.contains("Subject: CN=a,O=b\n") && text.contains("DNS:a.test, DNS:b.test, URI:urn:x:1"))
        try await bench.expectFailure("key csr a.key --subject a", status: 2, saying: "has a part with no =")
    }
}
