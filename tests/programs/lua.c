/* Runs a script whose errors and coroutines leave many calls by longjmp. */
#include <lua5.4/lauxlib.h>
#include <lua5.4/lualib.h>

int main(void)
{
    lua_State *lua = luaL_newstate();
    lua_gc(lua, LUA_GCSTOP);
    luaL_openlibs(lua);
    int status = luaL_dostring(
        lua,
        "local function fib(n) return n < 2 and n or fib(n - 1) + fib(n - 2) end\n"
        "local words, caught = {}, 0\n"
        "for i = 1, 90 do words[i] = string.format('%5.2f', i * 7919 % 101 / 3) end\n"
        "table.sort(words)\n"
        "for i = 1, 200 do if not pcall(error, i) then caught = caught + 1 end end\n"
        "local squares = coroutine.wrap(function()\n"
        "  for i = 1, 100 do coroutine.yield(i * i) end end)\n"
        "for i = 1, 99 do squares() end\n"
        "print(fib(18), caught, squares(), (table.concat(words):gsub('%d%.', '')):sub(1, 40))");
    lua_close(lua);
    return status;
}
