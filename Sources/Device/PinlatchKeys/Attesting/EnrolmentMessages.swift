import FoundationEssentials
import PinlatchDeviceOpenSSL
import PinlatchSupport

/// The device's first message: who its TPM claims to be.
package struct EnrolmentIntroduction: Sendable {
    /// A SubjectPublicKeyInfo.
    package var endorsementKey: Data
    /// A `TPMT_PUBLIC`.
    package var attestationKey: Data
    /// The endorsement key's certificate, if there is one, and then intermediates.
    package var certificates: [Data]

    /// The longest chains, Intel's, have five below their root.
    package static let certificateLimit: Int = 8
    private static let format: EnrolmentFormat = .init("the introduction", tag: "PLI", limit: 16_384)

    package init(endorsementKey: Data, attestationKey: Data, certificates: [Data]) {
        self.endorsementKey = endorsementKey
        self.attestationKey = attestationKey
        self.certificates = certificates
    }

    package init(encoding: Data) throws(MalformedBytes) {
        let fields: [Data] = try Self.format.fields(in: encoding, counts: 2...2 + Self.certificateLimit)
        self.init(endorsementKey: fields[0], attestationKey: fields[1], certificates: Array(fields[2...]))
    }

    package func encoding() throws(MalformedBytes) -> Data {
        try Self.format.encoding(of: [endorsementKey, attestationKey] + certificates)
    }
}

/// The server's reply: a secret that only a TPM with both of the introduced keys can open.
package struct EnrolmentChallenge: Sendable {
    package var nonce: Data
    /// The contents of a `TPM2B_ID_OBJECT`.
    package var credential: Data
    /// The contents of a `TPM2B_ENCRYPTED_SECRET`.
    package var seed: Data

    private static let format: EnrolmentFormat = .init("the challenge", tag: "PLC", limit: 1024)

    package init(nonce: Data, credential: Data, seed: Data) {
        self.nonce = nonce
        self.credential = credential
        self.seed = seed
    }

    package init(encoding: Data) throws(MalformedBytes) {
        let fields: [Data] = try Self.format.fields(in: encoding, counts: 3...3)
        self.init(nonce: fields[0], credential: fields[1], seed: fields[2])
    }

    package func encoding() throws(MalformedBytes) -> Data {
        try Self.format.encoding(of: [nonce, credential, seed])
    }

    /// Shows that the secret was opened. The secret itself is never sent, so a server can't use a device to decrypt.
    package static func proof(of secret: WipedBytes, for challenge: Data) throws(OpenSSLError) -> Data {
        try secret.hmac(of: Data("Pinlatch enrolment 1\0".utf8) + challenge)
    }
}

/// The device's answer: the attestation key's word for the app's key.
package struct EnrolmentAttestation: Sendable {
    /// The app key's `TPMT_PUBLIC`.
    package var key: Data
    /// A `TPMS_ATTEST`.
    package var statement: Data
    /// The attestation key's, over `statement`, in DER.
    package var signature: Data
    package var proof: Data

    private static let format: EnrolmentFormat = .init("the attestation", tag: "PLT", limit: 2048)

    /// What the TPM is given as qualifying data. It names the server, or another could relay its challenge.
    package static func qualifier(challenge: Data, server: RequestTarget) throws(OpenSSLError) -> Data {
        try (challenge.sha256() + server.originBytes).sha256()
    }

    package init(key: Data, statement: Data, signature: Data, proof: Data) {
        self.key = key
        self.statement = statement
        self.signature = signature
        self.proof = proof
    }

    package init(encoding: Data) throws(MalformedBytes) {
        let fields: [Data] = try Self.format.fields(in: encoding, counts: 4...4)
        self.init(key: fields[0], statement: fields[1], signature: fields[2], proof: fields[3])
    }

    package func encoding() throws(MalformedBytes) -> Data {
        try Self.format.encoding(of: [key, statement, signature, proof])
    }
}

extension RequestTarget {
    /// How a proof names a server, as in `https://api.example.com`.
    var originBytes: Data { Data(text.utf8.dropLast(resource.utf8.count)) }
}
