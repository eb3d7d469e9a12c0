import Foundation
import PinlatchAttestTesting
import PinlatchDeviceOpenSSL
import Testing

struct IntroductionTests {
    let maker: TPMMaker
    let stage: FlowStage

    init() throws {
        maker = try TPMMaker()
        stage = try FlowStage(endorsements: EndorsementTrust(roots: [maker.root], kinds: [.p256]))
    }

    @Test(arguments: [
        ("basicConstraints", "critical,CA:TRUE", "it is a CA's"),
        ("extendedKeyUsage", "serverAuth", "lacks the purpose"),
        ("extendedKeyUsage", nil, "lacks the purpose"), ("keyUsage", "digitalSignature", "forbids decryption"),
        ("1.2.3.4", "critical,DER:0500", "unhandled critical extension"),
    ])
    func theMakersOtherCertificatesAreRefused(name: String, value: String?, words: String) async throws {
        var extensions: [String: String] = TPMMaker.profile
        try await accept(maker.introduction(extensions: extensions).encoding())
        extensions[name] = value
        await expectEnrolmentRefusal(at: .endorsement, saying: words) {
            try await accept(maker.introduction(extensions: extensions).encoding())
        }
    }

    @Test func aManufacturersNameStandsInForThePurpose() async throws {
        var extensions: [String: String] = TPMMaker.profile
        extensions["extendedKeyUsage"] = nil
        // A directory name whose one attribute is 2.23.133.2.1, or else 2.23.133.2.2.
        extensions["subjectAltName"] = "critical,DER:3012a410300e310c300a060567810502010c0178"
        try await accept(maker.introduction(extensions: extensions).encoding())
        extensions["subjectAltName"] = "critical,DER:3012a410300e310c300a060567810502020c0178"
        await expectEnrolmentRefusal(at: .endorsement, saying: "lacks the purpose") {
            try await accept(maker.introduction(extensions: extensions).encoding())
        }
    }

    /// Google Cloud's have no purposes and no alternative name. Its signing keys' differ only in their key usage.
    @Test(
        arguments: [("critical,digitalSignature", "forbids decryption"), (nil, "lacks the purpose")]
            as [(String?, String)])
    func ofACloudMachinesCertificatesOnlyTheEndorsementKeysPasses(usage: String?, words: String) async throws {
        var extensions = [
            "basicConstraints": "critical,CA:FALSE", "keyUsage": "critical,keyAgreement",
            "1.3.6.1.4.1.11129.2.1.21": "DER:30030c0178",
        ]
        try await accept(maker.introduction(extensions: extensions).encoding())
        extensions["keyUsage"] = usage
        await expectEnrolmentRefusal(at: .endorsement, saying: words) {
            try await accept(maker.introduction(extensions: extensions).encoding())
        }
    }

    @Test func aCertificateMustBeCurrentAndForThisKey() async throws {
        let dated: Data = try maker.introduction(validity: DateInterval(start: stage.now, duration: 60)).encoding()
        try await accept(dated)
        stage.advance(61)
        await expectEnrolmentRefusal(at: .endorsement, saying: "expired") { try await accept(dated) }

        var introduction: EnrolmentIntroduction = try maker.introduction()
        introduction.certificates[0] += Data(repeating: 0xff, count: 100)
        try await accept(introduction.encoding())
        introduction.endorsementKey = try maker.introduction().endorsementKey
        await expectEnrolmentRefusal(at: .endorsement, saying: "for another key") {
            try await accept(introduction.encoding())
        }
    }

    @Test func onlyTheAllowedKindsEnrol() async throws {
        let narrow: DeviceVerifier = try stage.other {
            $0.endorsements = try EndorsementTrust(roots: [maker.root], kinds: [.p384])
        }
        func challenge(curve: String) async throws -> Data {
            try await narrow.issueChallenge(
                for: "ann", introduction: maker.introduction(.generate(.ellipticCurve(curve))).encoding())
        }
        #expect(try await !challenge(curve: "P-384").isEmpty)
        await expectEnrolmentRefusal(at: .endorsement, saying: "`kinds` has P-384") {
            try await challenge(curve: "P-256")
        }
        let plain: DeviceVerifier = try stage.other { $0.endorsements = try EndorsementTrust(roots: [maker.root]) }
        await expectEnrolmentRefusal(at: .endorsement, saying: "`kinds` has RSA 2048") {
            try await plain.issueChallenge(for: "ann", introduction: maker.introduction().encoding())
        }
        await expectEnrolmentRefusal(at: .endorsement, saying: "not RSA 2048") { try await challenge(curve: "P-521") }
    }

    @Test func theLimitsHoldFromBothSides() async throws {
        var introduction: EnrolmentIntroduction = try maker.introduction()
        introduction.certificates += Array(repeating: maker.root.der, count: 7)
        let full: Data = try introduction.encoding()
        try await accept(full)
        await expectEnrolmentRefusal(at: .malformed, saying: "more than 10 fields") {
            try await accept(full + maker.root.der.sized)
        }
        introduction.certificates[0] += Data(count: 16_384 - full.count)
        try await accept(introduction.encoding())
        await expectEnrolmentRefusal(at: .malformed, saying: "the limit is 16384") {
            try await accept(introduction.encoding() + [0])
        }
    }

    @Test func aDamagedIntroductionIsMalformed() async throws {
        let introduction: EnrolmentIntroduction = try maker.introduction()
        let whole: Data = try introduction.encoding()
        try await accept(whole)
        var (offCurve, trailing, unreadable) = (introduction, introduction, introduction)
        offCurve.attestationKey[offCurve.attestationKey.endIndex - 1] ^= 1
        trailing.attestationKey += [0]
        unreadable.certificates = [Data("certificate".utf8)]
        let cases: [(Data, String)] = try [
            (Data(), "cut short"), (whole.dropLast(), "cut short"),
            (Data("PLT".utf8) + whole.dropFirst(3), "is not the"),
            (whole.prefix(3) + [2] + whole.dropFirst(4), "version 2"), (offCurve.encoding(), "not on the curve"),
            (trailing.encoding(), "other bytes follow"), (unreadable.encoding(), "can't be read"),
        ]
        for (bytes, words) in cases {
            await expectEnrolmentRefusal(at: .malformed, saying: words) { try await accept(bytes) }
        }
    }

    @Test func trustThatCouldAcceptNothingIsAnError() throws {
        let leaf = try X509Certificate(der: maker.introduction().certificates[0])
        let cases: [(roots: [X509Certificate], kinds: Set<EndorsementKind>, words: String)] = [
            ([], EndorsementKind.all, "give makers'"), ([maker.root], [], "is empty"), ([leaf], [.p256], "is not a CA"),
        ]
        for (roots, kinds, words) in cases {
            let error: AttestationSetupError? = #expect(throws: AttestationSetupError.self) {
                try EndorsementTrust(roots: roots, kinds: kinds)
            }
            #expect(error?.description.contains(words) == true)
        }
    }

    @Test func aServerThatTakesTPMsMustKnowItsURL() {
        let error: AttestationSetupError? = #expect(throws: AttestationSetupError.self) {
            try stage.other { $0.publicURL = nil }
        }
        #expect(error?.description.contains("set `publicURL`") == true)
    }

    private func accept(_ introduction: Data) async throws {
        let challenge: Data = try await stage.verifier.issueChallenge(for: "ann", introduction: introduction)
        #expect(try EnrolmentChallenge(encoding: challenge).nonce.count == 32)
    }
}
