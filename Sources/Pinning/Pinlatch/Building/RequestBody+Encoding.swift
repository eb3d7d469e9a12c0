import FoundationEssentials

extension RequestBody {
    /// A value as `application/json`. Throws the encoder's error.
    public static func json(_ value: some Encodable, encoder: JSONEncoder = JSONEncoder()) throws -> RequestBody {
        .data(try encoder.encode(value), contentType: "application/json")
    }

    /// Names and values as `application/x-www-form-urlencoded`.
    public static func form(_ parameters: URLParameters) -> RequestBody {
        .data(Data(parameters.encoded.utf8), contentType: "application/x-www-form-urlencoded")
    }
}
