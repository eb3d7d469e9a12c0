import FoundationEssentials
import PinlatchDeviceOpenSSL

extension KeychainItem {
    var encoded: WipedBytes {
        let texts: [any ContiguousBytes] = [name, kind.description, protection.description].map { Data($0.utf8) }
        let numbers: [any ContiguousBytes] = [
            created.timeIntervalSinceReferenceDate.bitPattern, modified.timeIntervalSinceReferenceDate.bitPattern,
            UInt64(access.rawValue), holdsTPMKey ? 1 : 0,
        ].map(Fields.number)
        let pairs: [any ContiguousBytes] = attributes.flatMap { [Data($0.key.utf8), Data($0.value.utf8)] }
        return Fields.join(texts + numbers + pairs)
    }

    init(decoding bytes: WipedBytes) throws(KeychainError) {
        var fields: Fields = Fields(bytes)
        name = try fields.text()
        kind = try fields.choice(among: Kind.all)
        protection = try fields.choice(among: KeychainProtection.all)
        created = Date(timeIntervalSinceReferenceDate: Double(bitPattern: try fields.number()))
        modified = Date(timeIntervalSinceReferenceDate: Double(bitPattern: try fields.number()))
        access = try fields.code()
        holdsTPMKey = try fields.number() != 0
        attributes = [:]
        while !fields.isAtEnd {
            let key: String = try fields.text()
            attributes[key] = try fields.text()
        }
        try check()
    }
}
