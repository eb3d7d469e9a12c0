#if TPM
    import Foundation
    import PinlatchTestSupport
    import Testing

    @Suite(.enabled(if: SoftwareTPM.isUsable))
    struct TPMKeyCommandTests {
        @Test func aTPMKeyWorksOnlyWithItsPINAndItsTPM() async throws {
            let (tpm, other): (SoftwareTPM, SoftwareTPM) = (try await SoftwareTPM(), try await SoftwareTPM())
            defer { withExtendedLifetime(other) {} }
            let bench = try DeviceBench(tcti: tpm.tcti)
            try bench.folder.write("pin", "1234\n")
            let key: Data = try await bench.output("key create --out a.key --passphrase-file pin", into: "a.pub")
            #expect(try bench.contents(of: "a.key").starts(with: "-----BEGIN TSS2 PRIVATE KEY-----".utf8))
            try await bench.output("key csr a.key --subject /CN=a --passphrase-file pin", into: "csr")
            #expect(try await bench.openssl("req -in csr -noout -pubkey") == key)

            let sealed: Data = try await bench.output("seal --to a.pub", input: Data("order".utf8))
            let open: String = "open --key a.key --passphrase-file pin"
            #expect(try await bench.output(open, input: sealed) == Data("order".utf8))
            try await bench.expectFailure("open --key a.key", input: sealed, status: 2, saying: "(needs-pin)")
            try await bench.expectFailure(
                "\(open) --tpm=\(other.tcti)", input: sealed, status: 1, saying: "(other-tpm)")
            try await tpm.stop()
            try await bench.expectFailure(open, input: sealed, status: 3, saying: "(no-tpm)")
            #expect(try await bench.output("key public a.key") == key)
        }
    }
#endif
