import Foundation
import PinlatchAttestTesting
import PinlatchOpenSSL

/// What lies behind a signature is also given the input directly, since no mutation would get past that.
extension FuzzTarget {
    static let cbor: FuzzTarget = .init(
        name: "cbor", length: 1024, words: ["cbor"],
        seeds: { try [AppleSeeds.fake.get().assertion] + AppleSeeds.real("assertion") },
        read: { input in
            guard let item = try accepted({ try CBOR(input) }) else { return false }
            try require(item.encoding.count <= input.count, "the shortest form is no longer than the input")
            try require(CBOR(item.encoding) == item, "an item that is written reads the same")
            return true
        })

    static let appleAttestation: FuzzTarget = .init(
        name: "attestation", length: 8192, words: ["cbor"],
        seeds: {
            let fake = try AppleSeeds.fake.get()
            return try [fake.attestation, fake.leaf, fake.draft.authenticatorData] + AppleSeeds.real("attestation")
        },
        read: { input in
            let fake = try AppleSeeds.fake.get()
            _ = try accepted { try AuthenticatorData(input, hasCredential: true) }
            _ = try accepted { try CredentialCertificate(ParsedCertificate(der: input)) }
            let found: AppAttestation? = try accepted {
                try fake.verifier.verifyAttestation(input, keyID: nil, clientDataHash: Data(), at: Seeds.now)
            }
            guard let found else { return false }
            try require(
                found.publicKey == fake.key && found.bundleVersion == "7", "only what was certified is accepted")
            return true
        })

    static let appleAssertion: FuzzTarget = .init(
        name: "assertion", length: 1100, words: ["cbor"],
        seeds: { try [AppleSeeds.fake.get().assertion] + AppleSeeds.real("assertion") },
        read: { input in
            let fake = try AppleSeeds.fake.get()
            let counter: UInt32? = try accepted {
                try fake.verifier.verifyAssertion(input, publicKey: fake.key, clientData: Data(), after: 0).counter
            }
            try require(counter == nil || counter == 5, "only the counter that was signed is accepted")
            return counter != nil
        })

    static let appleReceipt: FuzzTarget = .init(
        name: "receipt", length: 8192,
        seeds: {
            let receipt: ReceiptDraft = try AppleSeeds.fake.get().receipt
            return try [receipt.signed(), receipt.content] + AppleSeeds.real("receipt")
        },
        read: { input in
            let fake = try AppleSeeds.fake.get()
            let fields: ReceiptFields? = try accepted { try ReceiptFields(input) }
            try require((fields?.riskMetric ?? 0) >= 0, "a risk metric is a count")
            let found: AppAttestReceipt? = try accepted {
                try fake.verifier.verifyReceipt(input, publicKey: fake.key, at: Seeds.now)
            }
            guard let found else { return false }
            try require(found.riskMetric == 3 && found.createdAt == Seeds.now, "only what was signed is accepted")
            return true
        })
}

/// A fake Mac's objects, and a verifier that takes them. The keys are new in each run.
private struct AppleSeeds: Sendable {
    private struct Sample: Decodable {
        let kind: String
        let object: Data
    }

    static let fake: Result<AppleSeeds, any Error> = .init { try AppleSeeds() }

    let verifier: AppAttestVerifier
    let key: DevicePublicKey
    let draft: AttestationDraft
    let attestation: Data
    let leaf: Data
    let assertion: Data
    let receipt: ReceiptDraft

    private init() throws {
        let device = try FakeAppleDevice(system: .macOS27(bundleVersion: "7"), now: { Seeds.now })
        let material: AsymmetricKey = try .generate(.ellipticCurve("P-256"))
        verifier = try AppAttestVerifier(appID: device.appID, environment: device.environment, roots: device.roots)
        key = try DevicePublicKey(material)
        var draft = try AttestationDraft(of: device, key: material, clientDataHash: Data())
        draft.receipt.fields[17] = Data("3".utf8)
        (attestation, leaf) = try draft.certified()
        draft.receipt.fields[3] = leaf
        (self.draft, receipt) = (draft, draft.receipt)
        assertion = try FakeAppleDevice.assertion(
            of: device.authenticatorData(counter: 5), by: material, clientDataHash: Data().sha256())
    }

    /// Real devices' objects, where the corpora are present.
    static func real(_ kind: String) throws -> [Data] {
        try Seeds.files(in: Seeds.corpora + "/app-attest", endingIn: "cases.json")
            .flatMap { try JSONDecoder().decode([Sample].self, from: $0) }.filter { $0.kind == kind }.map(\.object)
    }
}
