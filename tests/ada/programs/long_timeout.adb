--  check: main :[deadlock free]
--  status: 0
--  says: warning: Tasking_Error
--  says: server times out
procedure Patient is
   task Server is entry Ask; end Server;
   task body Server is
   begin
      select accept Ask; or delay 3600.0; end select;
   end Server;
begin
   Server.Ask;
end Patient;
