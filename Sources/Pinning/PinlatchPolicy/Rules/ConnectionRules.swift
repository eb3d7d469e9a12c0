/// What App Transport Security decides about a connection, with the key behind each answer.
struct ConnectionRules: Sendable {
    var allowsCleartext: Placed<Bool>
    var minimumTLS: Placed<TLSProtocolVersion>
    var requiresForwardSecrecy: Placed<Bool>
    var requiresTransparency: Placed<Bool>

    /// The values of an exception that sets nothing, or else of the given one.
    init(_ exception: DomainException = DomainException(), at place: Place) {
        allowsCleartext = Placed(exception.allowsInsecureHTTPLoads, at: place)
        minimumTLS = Placed(exception.minimumTLS, at: place)
        requiresForwardSecrecy = Placed(exception.requiresForwardSecrecy, at: place)
        requiresTransparency = Placed(exception.requiresCertificateTransparency, at: place)
    }

    static func exempt(by place: Place) -> ConnectionRules {
        ConnectionRules(
            DomainException(allowsInsecureHTTPLoads: true, minimumTLS: .tls10, requiresForwardSecrecy: false), at: place
        )
    }

    var tightens: Bool { minimumTLS.value > .tls12 || requiresTransparency.value }
}
