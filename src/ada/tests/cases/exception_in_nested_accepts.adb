--  It is raised in both callers and in the acceptor, and no value is copied back.
--  outcomes: ends
procedure Exception_In_Nested_Accepts is
   Oops : exception;
   task Server is entry Outer (X : in out Integer); entry Inner; end Server;
   task body Server is
   begin
      accept Outer (X : in out Integer) do
         X := 1;
         accept Inner do raise Oops; end Inner;
      end Outer;
      raise Program_Error;
   exception
      when Oops => null;
   end Server;
   task Client;
   task body Client is
   begin
      Server.Inner;
      raise Program_Error;
   exception
      when Oops => null;
   end Client;
   Value : Integer := 0;
begin
   Server.Outer (Value);
   raise Program_Error;
exception
   when Oops => pragma Assert (Value = 0);
end Exception_In_Nested_Accepts;
