import FoundationEssentials
import PinlatchOpenSSL
import PinlatchSupport

extension CandidatePath {
    /// Signatures, CA flags, path lengths, name constraints and key usages, by OpenSSL.
    func checkIssuance(for host: HostName) throws(Refusal) {
        do { try verifyServerPath(members.map(\.parsed)) } catch {
            let culprit: PathMember = members.dropFirst(max(0, error.depth)).first ?? leaf
            throw refusal(
                .untrustedChain, host, "the chain of \(host) is not valid at \(culprit.name): \(error.reason)",
                remedy: "Either something intercepts this connection, or that certificate must be issued again.")
        }
    }

    func checkDates(for host: HostName, at now: Date) throws(Refusal) {
        for member in members where !(member.value.notBefore <= now && now < member.value.expiry) {
            // A CA dates a certificate back, not ahead, and its signature has been checked.
            if now + 600 < member.value.notBefore {
                var behind: Refusal = refusal(
                    .expired, host,
                    "this machine's clock says \(now.timestamp), and is probably behind: \(member.name), in the chain "
                        + "of \(host), is not valid until \(member.value.notBefore.timestamp)",
                    remedy:
                        "Set the clock, as by NTP. If it is right, the server began to use its certificate too soon.")
                behind.clockIsBefore = members.map(\.value.notBefore).max()
                throw behind
            }
            let fault: String =
                now < member.value.notBefore
                ? "is not valid until \(member.value.notBefore.timestamp)"
                : "expired at \(member.value.notAfter.timestamp)"
            throw refusal(
                .expired, host, "\(member.name), in the chain of \(host), \(fault)",
                remedy: "Either the server needs a current certificate, or the time is not \(now.timestamp).")
        }
    }

    /// Our own list, since OpenSSL's security level 2 takes P-224, secp256k1, RSA 2000 and DSA.
    func checkKeys(for host: HostName) throws(Refusal) {
        for member in members where !member.parsed.keyKind.isAllowed {
            throw refusal(
                .weakKey, host,
                "\(member.name), in the chain of \(host), has a key that is not allowed: \(member.parsed.keyKind)",
                remedy:
                    "It needs RSA of 2048 bits or more in whole bytes, P-256, P-384, P-521 or Ed25519. No exception allows less."
            )
        }
    }

    /// The anchor is exempt: it is trusted for being listed, and many roots sign themselves with SHA-1.
    func checkSignatureHashes(for host: HostName) throws(Refusal) {
        for member in members.dropLast() where !Self.strongHashes.contains(member.parsed.signatureHash) {
            throw refusal(
                .weakSignature, host,
                "\(member.name), in the chain of \(host), is signed with \(member.parsed.signatureHash)",
                remedy: "It must be issued again with SHA-256 or stronger. No exception allows less.")
        }
    }

    /// A machine may ask for more than our own lists, which meet level 2. See SSL_CTX_set_security_level(3).
    func checkStrength(for host: HostName, atLevel level: Int) throws(Refusal) {
        guard level > 2 else { return }
        let bits = 128 + 64 * (min(level, 5) - 3)
        let remedy = "It must be issued again with \(bits) bits of security, or SECLEVEL in openssl.cnf be lowered."
        let fault = "that is too weak for this machine's security level \(level)"
        for member in members where member.parsed.keyStrength < bits {
            throw refusal(.weakKey, host, "\(member.name), in the chain of \(host), has a key \(fault)", remedy: remedy)
        }
        for member in members.dropLast() where member.parsed.signatureStrength < bits {
            throw refusal(
                .weakSignature, host, "\(member.name), in the chain of \(host), has a signature \(fault)",
                remedy: remedy)
        }
    }

    func checkName(_ host: HostName) throws(Refusal) {
        if host.addressBytes.map(leaf.parsed.covers(address:)) ?? leaf.parsed.covers(dnsName: host.description) {
            return
        }
        let names: [String] = leaf.parsed.alternativeNames.map(\.text)
        let shown: [String] = names.prefix(20) + (names.count > 20 ? ["and \(names.count - 20) more"] : [])
        throw Refusal(
            .hostMismatch, host: host, reason: "the server's certificate is not for \(host)",
            evidence: [
                names.isEmpty
                    ? Evidence("it has no subjectAltName, and its common name does not count")
                    : Evidence("it is for", shown)
            ],
            remedy: misplacement(of: host)
                ?? "Use a name that the certificate lists, or add \(host) to its subjectAltName.")
    }

    /// The mend, if the certificate has the host in a kind of name that doesn't count for it.
    private func misplacement(of host: HostName) -> String? {
        var others: [(kind: String, text: String)] = leaf.parsed.otherAlternativeNames
        for case .dns(let name) in leaf.parsed.alternativeNames where host.isIPAddress { others.append(("DNS", name)) }
        let found: (kind: String, text: String)? = others.first {
            (try? HostName(URL(string: $0.text)?.host(percentEncoded: false) ?? $0.text)) == host
        }
        return found.map {
            "Its subjectAltName has \(host) as \($0.kind):, which doesn't count. Issue it again with \(host.isIPAddress ? "IP" : "DNS"):\(host)."
        }
    }

    static let strongHashes: Set<String> = [
        "SHA256", "SHA384", "SHA512", "SHA512-256", "SHA3-256", "SHA3-384", "SHA3-512", "ED25519",
    ]

    func refusal(_ code: Refusal.Code, _ host: HostName, _ reason: String, remedy: String) -> Refusal {
        Refusal(
            code, host: host, reason: reason, evidence: [Evidence("chain", chain: members.map(\.value))], remedy: remedy
        )
    }
}

extension PathMember {
    var name: String { value.subject.isEmpty ? "the certificate with no subject" : value.subject }
}

extension X509Certificate {
    /// The first moment at which it is no longer valid: `notAfter` names a whole second (RFC 5280 §4.1.2.5).
    var expiry: Date { notAfter + 1 }
}

extension AlternativeName {
    fileprivate var text: String {
        switch self {
        case .dns(let name):
            return name
        case .address(let bytes) where bytes.count == 4:
            return bytes.map(String.init).joined(separator: ".")
        case .address(let bytes):
            let groups: String = stride(from: 0, to: bytes.count, by: 2).map { bytes[$0...].prefix(2).hex }
                .joined(separator: ":")
            return (try? HostName(groups))?.description ?? groups
        }
    }
}
