import Foundation
import PinlatchAttestTesting
import Testing

/// The validation category and the bundle version, which devices report from OS 27 on.
struct AppleExtensionTests {
    @Test func anAttestationReportsThem() throws {
        let stage = try AppleStage(.iOS27(category: .testFlight, bundleVersion: "4.2"))
        let found: AppAttestation = try stage.verify(attestation: stage.attestation())
        #expect(found.validationCategory == .testFlight && found.bundleVersion == "4.2" && found.osVersion == "27.0")
    }

    @Test(
        arguments: [
            (.iOS27(category: .appStore, bundleVersion: "2"), false, nil, ""),
            (.iOS27(category: .development, bundleVersion: "2"), true, .validationCategory, "is 3 (development)"),
            (
                .iOS27(category: ValidationCategory(rawValue: 0x104), bundleVersion: "2"), true, .validationCategory,
                "is 260;"
            ),
            (
                .iOS27(category: .appStore, bundleVersion: "1"), true, .bundleVersion,
                "is 1; use a build that has one of [2, 3]"
            ),
            (.iOS26, true, nil, ""), (.iOS26, false, .validationCategory, "reports no validation category"),
            (.macOS27(), true, nil, ""), (.macOS27(), false, .bundleVersion, "reports no bundle version"),
        ] as [(FakeAppleSystem, Bool, AttestationFailure.Step?, String)])
    func rulesHoldForAttestationsAndAssertions(
        system: FakeAppleSystem, orAbsent: Bool, step: AttestationFailure.Step?, words: String
    ) throws {
        var stage = try AppleStage(system)
        let (attestation, assertion): (Data, Data) = (try stage.attestation(), try stage.assertion())
        try stage.verify(attestation: attestation)
        try stage.verify(assertion: assertion)
        stage.verifier.validationCategories = .only([.appStore], orAbsent: orAbsent)
        stage.verifier.bundleVersions = .only(["2", "3"], orAbsent: orAbsent)
        if let step {
            expectAppleRefusal(step, words) { try stage.verify(attestation: attestation) }
            expectAppleRefusal(step, words) { try stage.verify(assertion: assertion) }
        } else {
            #expect(try stage.verify(attestation: attestation).validationCategory == system.validationCategory)
            #expect(try stage.verify(assertion: assertion) == 1)
        }
    }

    @Test func anAssertionReportsThemAndARuleMayBeOpenEnded() throws {
        var stage = try AppleStage(.iOS27(category: .testFlight, bundleVersion: "43"))
        stage.verifier.bundleVersions = .matching(orAbsent: false) { Int($0) ?? 0 >= 41 }
        let found: AppAttestAssertion = try stage.verifier.verifyAssertion(
            stage.assertion(), publicKey: stage.publicKey, clientData: Data(), after: 0)
        #expect(found.validationCategory == .testFlight && found.bundleVersion == "43")
        stage.verifier.bundleVersions = .matching(orAbsent: false) { Int($0) ?? 0 >= 44 }
        expectAppleRefusal(.bundleVersion, "is 43;") { try stage.verify(assertion: stage.assertion()) }
    }

    @Test func aKnownOneOfTheWrongFormIsNotTakenForAbsent() throws {
        let stage = try AppleStage()
        let unknown: Data = CBOR.fields(["apple_future_01": .integer(1)]).encoding
        #expect(try stage.verify(assertion: stage.assertion(appending: unknown)) == 1)
        let tails: [(Data, String)] = [
            (CBOR.fields(["apple_validation_category_01": .integer(4)]).encoding, "not four bytes"),
            (CBOR.fields(["apple_validation_category_01": .bytes(Data([4]))]).encoding, "not four bytes"),
            (CBOR.fields(["apple_bundle_version_01": .integer(1)]).encoding, "not text"),
            (CBOR.array([]).encoding, "not a map"), (unknown + unknown, "other bytes follow"),
        ]
        for (tail, words) in tails {
            expectAppleRefusal(.malformed, words) { try stage.verify(assertion: stage.assertion(appending: tail)) }
        }
    }
}
