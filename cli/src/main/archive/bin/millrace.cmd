@echo off
rem Runs the millrace command. JVM flags go in MILLRACE_OPTS, as in set MILLRACE_OPTS=-Xmx8g
setlocal

set "java=java"
if defined JAVA_HOME set "java=%JAVA_HOME%\bin\java"

rem A JVM older than 25 refuses this flag.
"%java%" -XX:+UseCompactObjectHeaders -version >nul 2>&1
if errorlevel 1 (
  echo Millrace needs JDK 25 or newer, and none was found. Get one from https://adoptium.net, and set JAVA_HOME to its folder. 1>&2
  exit /b 1
)

rem A model server needs room outside the heap for what is on the network.
set percentage=75
if "%~1"=="serve" set percentage=50

"%java%" -XX:MaxRAMPercentage=%percentage% --sun-misc-unsafe-memory-access=allow --add-modules jdk.incubator.vector %MILLRACE_OPTS% -jar "%~dp0..\millrace-cli.jar" %*
exit /b %errorlevel%
