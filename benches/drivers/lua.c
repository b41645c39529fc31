// Runs a little of everything in Lua 5.4: calls, tables, strings, closures and the collector.
#include "lauxlib.h"
#include "lualib.h"

static const char script[] =
    "local function fib(n) if n < 2 then return n end return fib(n - 1) + fib(n - 2) end\n"
    "local seed, numbers, words = 1, {}, {}\n"
    "for i = 1, 600 do seed = seed * 48271 % 65537 numbers[i] = seed end\n"
    "table.sort(numbers, function(a, b) return a > b end)\n"
    "for i = 1, 200 do words[#words + 1] = string.format('w%d', numbers[i] % 97) end\n"
    "local counts, kinds = {}, 0\n"
    "for word in table.concat(words, ' '):gmatch('%w+') do counts[word] = (counts[word] or 0) + 1 end\n"
    "for _ in pairs(counts) do kinds = kinds + 1 end\n"
    "collectgarbage()\n"
    "print(fib(16), numbers[1], kinds)\n";

int main(void) {
    lua_State *state = luaL_newstate();
    luaL_requiref(state, LUA_GNAME, luaopen_base, 1);
    luaL_requiref(state, LUA_STRLIBNAME, luaopen_string, 1);
    luaL_requiref(state, LUA_TABLIBNAME, luaopen_table, 1);
    return luaL_dostring(state, script);
}
