import Foundation
import PinlatchAttestTesting
import PinlatchDeviceOpenSSL
import PinlatchTestSupport
import Testing

/// What real devices made verifies, and stops doing so when any one input is wrong.
@Suite(.enabled(if: Locations.usesCorpora)) struct RealDeviceTests {
    /// All that a verification is given.
    private struct Inputs {
        var object: Data
        var appID: String
        var environment: AppAttestEnvironment
        var roots: AppAttestRoots = .apple
        var keyID: String
        var publicKey: Data
        var clientData: Data
        var counter: UInt32
        var now: Date
        var categories: AppAttestRule<ValidationCategory> = .any
        var versions: AppAttestRule<String> = .any
        let sample: AppAttestSample

        init(_ sample: AppAttestSample) throws {
            self.sample = sample
            (object, appID, keyID) = (sample.object, sample.appID, sample.keyId)
            environment = sample.environment == "production" ? .production : .development
            publicKey = try #require(sample.publicKey ?? sample.expected.publicKey)
            clientData = sample.clientDataHash ?? sample.clientData ?? Data()
            counter = sample.previousCounter ?? 0
            now = sample.timestamp ?? .distantPast
        }

        func attestation() throws -> AppAttestation {
            try verifier().verifyAttestation(object, keyID: keyID, clientDataHash: clientData, at: now)
        }

        func assertion() throws -> UInt32 {
            try verifier().verifyAssertion(object, publicKey: key(), clientData: clientData, after: counter).counter
        }

        func receipt() throws -> AppAttestReceipt { try verifier().verifyReceipt(object, publicKey: key(), at: now) }

        func refuses(
            _ step: AttestationFailure.Step, _ words: String, sourceLocation: SourceLocation = #_sourceLocation,
            after change: (inout Inputs) throws -> Void
        ) rethrows {
            var changed: Inputs = self
            try change(&changed)
            expectAppleRefusal(step, words, in: sample.id, sourceLocation: sourceLocation) {
                switch sample.kind {
                case "attestation": _ = try changed.attestation()
                case "assertion": _ = try changed.assertion()
                default: _ = try changed.receipt()
                }
            }
        }

        mutating func switchEnvironment() { environment = environment == .production ? .development : .production }

        mutating func flip(endOf part: Data) throws { object = try object.withLowBitFlipped(atEndOf: part) }

        private func key() throws -> DevicePublicKey { try DevicePublicKey(x963Representation: publicKey) }

        private func verifier() throws -> AppAttestVerifier {
            var verifier = try AppAttestVerifier(
                appID: appID, environment: environment, roots: roots)
            (verifier.validationCategories, verifier.bundleVersions) = (categories, versions)
            return verifier
        }
    }

    private let otherRoots: AppAttestRoots
    private let otherKey: Data

    init() throws {
        otherRoots = try FakeAppleAuthority().roots
        otherKey = try AsymmetricKey.generate(.ellipticCurve("P-256")).publicPoint()
    }

    @Test func attestationsGiveTheRecordedValues() throws {
        for inputs in try all("attestation", count: 14) {
            let found: AppAttestation = try inputs.attestation()
            let expected: AppAttestSample.Expected = inputs.sample.expected
            #expect(found.keyID == inputs.keyID && found.publicKey.x963Representation == expected.publicKey)
            #expect(found.platform == expected.platform && found.osVersion == expected.osVersion)
            #expect(found.validationCategory?.rawValue == expected.extensions?.category)
            #expect(found.bundleVersion == expected.extensions?.version)
            try compare(found.receipt, with: inputs.sample)
        }
    }

    @Test func anAttestationIsRefusedWhenOneArgumentIsWrong() throws {
        for inputs in try all("attestation", count: 14) {
            let start: Date = try #require(inputs.sample.expected.leafNotBefore)
            let end: Date = try #require(inputs.sample.expected.leafNotAfter)
            inputs.refuses(.chain, "the root did not sign") { $0.roots = otherRoots }
            inputs.refuses(.chain, "leaf is valid only") { $0.now = start - 1 }
            inputs.refuses(.chain, "leaf is valid only") { $0.now = end + 1 }
            inputs.refuses(.receipt, "seconds from now") { $0.now += 301 }
            inputs.refuses(.nonce, "other data") { $0.clientData[0] ^= 1 }
            inputs.refuses(.keyID, inputs.keyID) { $0.keyID = otherKey.suffix(32).base64EncodedString() }
            inputs.refuses(.appID, "not of the app") { $0.appID = "AAAAAAAAAA." + $0.sample.bundleId }
            inputs.refuses(.appID, "not of the app") { $0.appID += "x" }
            inputs.refuses(.environment, "the key is not of") { $0.switchEnvironment() }
            inputs.refuses(.validationCategory, "category") { $0.categories = .only([.appStore], orAbsent: false) }
            inputs.refuses(.bundleVersion, "version") { $0.versions = .only(["9"], orAbsent: false) }
        }
    }

    @Test func anAttestationIsRefusedWhenOnePartIsChanged() throws {
        let samples: [Inputs] = try all("attestation", count: 14)
        for (inputs, next) in zip(samples, samples.dropFirst() + samples) {
            let map = try CBOR(inputs.object)
            let data: Data = try map.byteString("authData")
            // The ends of the app's hash, the flags, the counter, the environment, the key's ID and the data.
            for length in [32, 33, 37, 53, 87, data.count] {
                try inputs.refuses(.nonce, "other data") { try $0.flip(endOf: data.prefix(length)) }
            }
            let statement: CBOR = try #require(map[.text("attStmt")])
            guard case .array(let chain) = statement[.text("x5c")] else { throw AttestationSetupError("no x5c") }
            try inputs.refuses(.chain, "did not sign the leaf") { try $0.flip(endOf: #require(chain[0].byteString)) }
            try inputs.refuses(.chain, "root did not sign") { try $0.flip(endOf: #require(chain[1].byteString)) }
            try inputs.refuses(.receipt, "not Apple's") { try $0.flip(endOf: Data("ATTEST".utf8)) }
            let otherReceipt = try CBOR(next.object)[.text("attStmt")]?[.text("receipt")]
            inputs.refuses(.receipt, "; ") {
                $0.object = map.replacing(["attStmt", "receipt"], with: otherReceipt).encoding
            }
        }
    }

    @Test func assertionsGiveTheRecordedValues() throws {
        for var inputs in try all("assertion", count: 11) {
            if let extensions = inputs.sample.expected.extensions {
                inputs.categories = .only(
                    [ValidationCategory(rawValue: try #require(extensions.category))], orAbsent: false)
                inputs.versions = .only([try #require(extensions.version)], orAbsent: false)
            } else {
                (inputs.categories, inputs.versions) = (.only([], orAbsent: true), .only([], orAbsent: true))
            }
            #expect(try inputs.assertion() == inputs.sample.expected.counter, "\(inputs.sample.id)")
        }
    }

    @Test func anAssertionIsRefusedWhenOneInputIsWrong() throws {
        for inputs in try all("assertion", count: 11) {
            let counter: UInt32 = try inputs.assertion()
            inputs.refuses(.signature, "did not sign") { $0.publicKey = otherKey }
            inputs.refuses(.signature, "did not sign") { $0.clientData[0] ^= 1 }
            inputs.refuses(.appID, "not of the app") { $0.appID = "AAAAAAAAAA." + $0.sample.bundleId }
            inputs.refuses(.appID, "not of the app") { $0.appID += "x" }
            inputs.refuses(.counter, "has been seen") { $0.counter = counter }
            inputs.refuses(.counter, "has been seen") { $0.counter = counter + 1 }
            inputs.refuses(.validationCategory, "category") { $0.categories = .only([.appStore], orAbsent: false) }
            inputs.refuses(.bundleVersion, "version") { $0.versions = .only(["9"], orAbsent: false) }
            let map = try CBOR(inputs.object)
            let data: Data = try map.byteString("authenticatorData")
            for part in [try map.byteString("signature"), data.prefix(32), data.prefix(33), data.prefix(37), data] {
                try inputs.refuses(.signature, "did not sign") { try $0.flip(endOf: part) }
            }
        }
    }

    @Test func receiptsGiveTheRecordedValues() throws {
        for inputs in try all("receipt", count: 13) {
            let found: AppAttestReceipt = try inputs.receipt()
            #expect(found.data == inputs.object)
            try compare(found, with: inputs.sample)
        }
    }

    @Test func aReceiptIsRefusedWhenOneInputIsWrong() throws {
        for inputs in try all("receipt", count: 13) {
            inputs.refuses(.receipt, "the root did not sign") { $0.roots = otherRoots }
            inputs.refuses(.receipt, "another key") { $0.publicKey = otherKey }
            inputs.refuses(.receipt, "not of the app") { $0.appID = "AAAAAAAAAA." + $0.sample.bundleId }
            inputs.refuses(.receipt, "not of the app") { $0.appID += "x" }
            inputs.refuses(.environment, "the receipt is not of") { $0.switchEnvironment() }
            inputs.refuses(.receipt, "seconds from now") { $0.now += 301 }
            inputs.refuses(.receipt, "seconds from now") { $0.now -= 310 }
            // Field 17, version 1, and a risk metric of one digit.
            let digit: UInt8 = 0x30 + UInt8(try #require(inputs.sample.expected.receipt?.riskMetric))
            try inputs.refuses(.receipt, "not Apple's") { try $0.flip(endOf: Data([2, 1, 17, 2, 1, 1, 4, 1, digit])) }
        }
    }

    @Test func theBuiltInKeysAreThoseOfApplesRoots() throws {
        func root(_ name: String) throws -> X509Certificate {
            let pem = try Data(contentsOf: Locations.corpora.appending(path: "app-attest/\(name).pem"))
            return try X509Certificate(der: #require(PEMBlock.blocks(in: pem).first).der)
        }
        let roots = try AppAttestRoots(
            attestations: root("Apple_App_Attestation_Root_CA"), receipts: root("Apple_Root_CA_G3"))
        #expect(roots == .apple && otherRoots != .apple)
    }

    private func all(_ kind: String, count: Int) throws -> [Inputs] {
        let inputs: [Inputs] = try AppAttestSample.all().filter { $0.kind == kind }.map(Inputs.init)
        try #require(inputs.count == count)
        return inputs
    }

    private func compare(_ found: AppAttestReceipt, with sample: AppAttestSample) throws {
        func milliseconds(_ dates: Date?...) -> [Double?] {
            dates.map { $0.map { ($0.timeIntervalSince1970 * 1000).rounded() } }
        }
        let expected: AppAttestSample.Receipt = try #require(sample.expected.receipt)
        #expect(found.type.rawValue == expected.type && found.riskMetric == expected.riskMetric, "\(sample.id)")
        #expect(
            milliseconds(found.createdAt, found.notBefore, found.expiresAt)
                == milliseconds(expected.creationTime, expected.notBefore, expected.expirationTime), "\(sample.id)")
    }
}
