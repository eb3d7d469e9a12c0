import CPinlatchOpenSSL

/// A place on OpenSSL's objects of one class for a Swift object, which is released when they are freed.
package struct AttachmentSlot {
    package static let connection: Self = .init(CRYPTO_EX_INDEX_SSL, get: SSL_get_ex_data, set: SSL_set_ex_data)
    static let streams: Self = .init(CRYPTO_EX_INDEX_SSL, get: SSL_get_ex_data, set: SSL_set_ex_data)
    static let closure: Self = .init(CRYPTO_EX_INDEX_SSL, get: SSL_get_ex_data, set: SSL_set_ex_data)
    static let flight: Self = .init(CRYPTO_EX_INDEX_SSL, get: SSL_get_ex_data, set: SSL_set_ex_data)
    static let context: Self = .init(CRYPTO_EX_INDEX_SSL_CTX, get: SSL_CTX_get_ex_data, set: SSL_CTX_set_ex_data)
    static let ellipticKey: Self = .init(
        CRYPTO_EX_INDEX_EC_KEY, get: pinlatch_ec_get_ex_data, set: pinlatch_ec_set_ex_data)

    private typealias Getter = @Sendable (OpaquePointer?, Int32) -> UnsafeMutableRawPointer?
    private typealias Setter = @Sendable (OpaquePointer?, Int32, UnsafeMutableRawPointer?) -> Int32

    private let index: Int32
    private let get: Getter
    private let set: Setter

    private init(_ objectClass: Int32, get: @escaping Getter, set: @escaping Setter) {
        index = CRYPTO_get_ex_new_index(
            objectClass, 0, nil, nil,
            // A copy of the owner starts with an empty place, or the object would be released twice.
            { _, _, copied, _, _, _ in
                copied?.pointee = nil
                return 1
            },
            { _, attached, _, _, _, _ in
                if let attached { Unmanaged<AnyObject>.fromOpaque(attached).release() }
            })
        self.get = get
        self.set = set
    }

    package func object(on owner: OpaquePointer?) -> AnyObject? {
        guard index >= 0, owner != nil else { return nil }
        return get(owner, index).map { Unmanaged<AnyObject>.fromOpaque($0).takeUnretainedValue() }
    }

    /// Fails if the place is taken.
    package func attach(_ object: AnyObject, to owner: OpaquePointer) -> Bool {
        guard index >= 0, get(owner, index) == nil else { return false }
        let retained: Unmanaged<AnyObject> = .passRetained(object)
        if set(owner, index, retained.toOpaque()) == 1 { return true }
        retained.release()
        return false
    }
}
