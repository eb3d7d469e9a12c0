import Foundation
import PinlatchTestSupport
import PinlatchTesting
import PinlatchTrust
import Testing

struct RevocationListReadingTests {
    let bench: RevocationBench
    let first: TestRevocationList
    let second: TestRevocationList

    init() throws {
        bench = try RevocationBench()
        first = try bench.issuer.revocationList(revoking: [bench.leaf])
        second = try bench.root.revocationList()
    }

    @Test func readsSeveralListsHoweverTheyWereSaved() throws {
        let text: String = first.pem + second.pem
        let files: [Data?] = [
            first.der + second.der, Data(text.utf8), text.data(using: .utf16),
            Data(("\u{FEFF}" + text.replacing("\n", with: "\r\n")).utf8),
            Data(("0 is the first\n" + first.pem + bench.root.certificate.pem + "notes\n" + second.pem).utf8),
        ]
        let folder = try ScratchFolder()
        for file in files {
            let url: URL = try folder.write("ca.crl", #require(file))
            #expect(try RevocationList.all(contentsOf: url).map(\.der) == [first.der, second.der])
        }
    }

    @Test func saysWhatAFileHoldsInstead() throws {
        let scope: TestRevocationList = try bench.root.revocationList {
            $0.extensions["issuingDistributionPoint"] = "DER:0500"
        }
        let cases: [(Data, String)] = [
            (Data(), "no CRL found"), (bench.leaf.der, "is a certificate, not a CRL"),
            (Data(bench.leaf.pem.utf8), "only a CERTIFICATE block"), (first.der + [1], "other bytes follow"),
            (Data((first.pem + second.pem.replacing("X509 CRL", with: "CRL")).utf8), "PEM block 2 is a CRL"),
            (Data((first.pem + second.pem.dropLast(30)).utf8), "PEM block 2 has no END line"),
            (scope.der, "issuingDistributionPoint"),
        ]
        for (file, words) in cases {
            let error: CertificateError? = #expect(throws: CertificateError.self) { try RevocationList.all(in: file) }
            #expect(error?.description.contains(words) == true, "\(words): \(error?.description ?? "")")
        }
    }

    @Test func everyTruncationIsAnError() {
        for file in [first.der, Data(first.pem.utf8).dropLast()] {
            for count in 0..<file.count {
                #expect(throws: CertificateError.self) { try RevocationList.all(in: file.prefix(count)) }
            }
        }
    }

    @Test func noChangedByteClearsARevokedCertificate() throws {
        for index in first.der.indices {
            var damaged: Data = first.der
            damaged[index] ^= 0x01
            guard let lists = try? RevocationList.all(in: damaged) else { continue }
            let refusal: Refusal? = try bench.root.refusal(
                of: bench.server.chain, by: DomainPolicy(revocationLists: lists))
            #expect(refusal?.code == .revoked, "byte \(index)")
        }
    }
}
