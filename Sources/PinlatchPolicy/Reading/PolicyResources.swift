import Foundation

/// What reading a policy needs from outside this module. The description of a thrown error becomes a finding.
package struct PolicyResources {
    /// Reads the file at a path that the policy gives. This is the only way to the disk, so a policy that may name no
    /// local file is read with a closure that throws.
    let readFile: (_ path: String) throws -> Data
    /// Parses the contents of a certificate file.
    let parseCertificates: (_ contents: Data) throws -> [X509Certificate]
    /// Parses the contents of a client's certificate file and key file.
    let parseIdentity: (_ certificates: Data, _ key: Data) throws -> ClientIdentity
    /// Parses the contents of a CRL file.
    let parseRevocationLists: (_ contents: Data) throws -> [RevocationList]
    /// Hashes a log's key with SHA-256.
    let digest: (_ key: Data) -> Data?

    package init(
        readFile: @escaping (String) throws -> Data, parseCertificates: @escaping (Data) throws -> [X509Certificate],
        parseIdentity: @escaping (Data, Data) throws -> ClientIdentity,
        parseRevocationLists: @escaping (Data) throws -> [RevocationList], digest: @escaping (Data) -> Data?
    ) {
        self.readFile = readFile
        self.parseCertificates = parseCertificates
        self.parseIdentity = parseIdentity
        self.parseRevocationLists = parseRevocationLists
        self.digest = digest
    }
}
