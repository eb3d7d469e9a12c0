import Foundation
import PinlatchAttestTesting
import PinlatchDeviceOpenSSL
import Testing

struct AppleReceiptTests {
    @Test func onlyTheSignerOfReceiptsIsBelieved() throws {
        let stage = try AppleStage()
        let authority: FakeAppleAuthority = stage.device.authority
        func refuses(_ words: String, _ change: (inout ReceiptDraft) throws -> Void) {
            expectAppleRefusal(.receipt, words) { try stage.verify(receipt: stage.receipt(change)) }
        }
        #expect(try stage.verify(receipt: stage.receipt()).type == .attestation)
        refuses("not certified for receipts") {
            $0.signer = try FakeCertificate(
                "A developer", issuer: authority.receiptIssuer, extensions: FakeCertificate.leaf)
        }
        refuses("issuer is missing") { $0.otherCertificates = [authority.receiptRoot] }
        refuses("the root did not sign") {
            let other = try FakeAppleAuthority()
            ($0.signer, $0.otherCertificates) = (other.receiptSigner, [other.receiptIssuer, other.receiptRoot])
        }
    }

    @Test func itsAgeIsBoundedOnBothSides() throws {
        var stage = try AppleStage()
        let receipt: Data = try stage.receipt()
        for sign: Double in [1, -1] {
            try stage.verify(receipt: receipt, after: sign * 300)
            expectAppleRefusal(.receipt, "over 300") { try stage.verify(receipt: receipt, after: sign * 301) }
        }
        stage.verifier.maximumReceiptAge = .seconds(365 * 86_400)
        try stage.verify(receipt: receipt, after: 90 * 86_400)
        expectAppleRefusal(.receipt, "expired") { try stage.verify(receipt: receipt, after: 90 * 86_400 + 1) }
    }

    @Test(
        arguments: [
            (2, nil, "no field 2"), (3, nil, "no field 3"), (6, nil, "no field 6"), (12, nil, "no field 12"),
            (21, nil, "no field 21"), (3, "text", "not a certificate"), (12, "today", "field 12 can't be read"),
            (19, "", "field 19 can't be read"), (17, "-1", "field 17 can't be read"),
            (17, "", "field 17 can't be read"),
            (17, "99999999999999999999", "field 17 can't be read"),
        ] as [(UInt8, String?, String)])
    func aFieldThatIsMissingOrUnreadableIsRefused(number: UInt8, value: String?, words: String) throws {
        let stage = try AppleStage()
        #expect(try stage.verify(receipt: stage.receipt { $0.fields[17] = Data("12".utf8) }).riskMetric == 12)
        expectAppleRefusal(.malformed, words) {
            try stage.verify(receipt: stage.receipt { $0.fields[number] = value.map { Data($0.utf8) } })
        }
    }

    @Test func eachLimitIsKept() throws {
        let stage = try AppleStage()
        func with(fields count: Int) throws -> Data {
            try stage.receipt { draft in
                for number in (30...127 as ClosedRange<UInt8>).prefix(count - draft.fields.count) {
                    draft.fields[number] = Data()
                }
            }
        }
        func with(certificates count: Int) throws -> Data {
            try stage.receipt {
                $0.otherCertificates += try (3..<count).map {
                    try FakeCertificate("\($0)", issuer: nil, extensions: [:])
                }
            }
        }
        func with(padding count: Int) throws -> Data { try stage.receipt { $0.fields[5] = Data(count: count) } }
        for receipt in [try with(fields: 64), try with(certificates: 8), try with(padding: 12 << 10)] {
            try stage.verify(receipt: receipt)
        }
        expectAppleRefusal(.malformed, "at most 64 fields") { try stage.verify(receipt: with(fields: 65)) }
        expectAppleRefusal(.malformed, "over 8 certificates") { try stage.verify(receipt: with(certificates: 9)) }
        expectAppleRefusal(.malformed, "limit of 16384") { try stage.verify(receipt: with(padding: 16 << 10)) }
    }

    @Test func whatIsNotOneSignedMessageIsRefused() throws {
        let stage = try AppleStage()
        let whole: Data = try stage.receipt()
        try stage.verify(receipt: whole)
        let nested = Data(repeatElement([0x30, 0x80] as [UInt8], count: 8000).joined())
        for bytes in [Data(), whole.dropLast(), whole + [0], whole.base64EncodedData(), nested] {
            expectAppleRefusal(.malformed, "signed message") { try stage.verify(receipt: bytes) }
        }
    }

    @Test func aFieldMayNotStandTwiceOrLackAPart() {
        let field = Data([2, 1, 17, 2, 1, 1, 4, 1, 0x31]).tagged(0x30)
        expectAppleRefusal(.malformed, "no field 2") { try ReceiptFields(field.tagged(0x31)) }
        expectAppleRefusal(.malformed, "repeats a field") { try ReceiptFields((field + field).tagged(0x31)) }
        expectAppleRefusal(.malformed, "a number, a version and a value") {
            try ReceiptFields(Data([2, 1, 17]).tagged(0x30).tagged(0x31))
        }
    }

    @Test func aReceiptThatListsMoreDigestsIsRefused() throws {
        let stage = try AppleStage()
        let outer: [DERElement] = try #require(DERElement.sequence(in: stage.receipt())?.first?.children)
        let parts: [DERElement] = try #require(outer[1].children?.first?.children)
        func indefinite(_ tag: UInt8, _ contents: [Data]) -> Data { Data([tag, 0x80]) + contents.joined() + [0, 0] }
        func receipt(digests count: Int) -> Data {
            let list: Data = indefinite(0x31, Array(repeating: parts[1].contents, count: count))
            let signed: Data = indefinite(0x30, [parts[0].encoding, list] + parts[2...].map(\.encoding))
            return indefinite(0x30, [outer[0].encoding, indefinite(0xa0, [signed])])
        }
        try stage.verify(receipt: receipt(digests: 1))
        for count in [0, 2, 1_000] {
            expectAppleRefusal(.malformed, "one digest algorithm") {
                try stage.verify(receipt: receipt(digests: count))
            }
        }
    }
}
