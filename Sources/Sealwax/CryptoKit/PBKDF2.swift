/// The first block of PBKDF2-HMAC-SHA256, from RFC 8018. It only opens old data.
enum PBKDF2 {
    static func derive(password: RawBytes, salt: RawBytes, iterations: Int, into key: MutableRawBytes) {
        precondition(key.count == SHA256.size && iterations >= 1)
        let hmac = HMACSHA256(key: password)
        withScratch(SHA256.size) { link in
            hmac.authenticate(into: link) { feed in
                feed(salt)
                UInt32(1).withBigEndianBytes(feed)
            }
            key.put(link.readOnly)
            for _ in 1..<iterations {
                hmac.authenticate(into: link) { feed in feed(link.readOnly) }
                for index in key.indices { key[index] ^= link[index] }
            }
        }
    }
}
